"""A faster compiler pipeline and cache: the only module that uses numba's private API.

numba optimizes each function three times and generates machine code for it, even if it is only
inlined. It also infers the type of each call many times. Skipping that work halves the first run.
`compute.jit` imports this module only for the numba and llvmlite versions that have been tested.
"""

import gc
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import Any

from llvmlite import binding as llvm
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

from seqcluster.compute.cache import is_user_record

# If an attribute is missing, this raises AttributeError and `compute.jit` uses the stock compiler.
_dispatcher = njit(lambda: None)
attrgetter("_cache", "targetdescr.options._nrt")(_dispatcher)
attrgetter("_tm", "_data_layout", "_module_pass_manager")(_dispatcher.targetctx.codegen())
attrgetter("_finalize_final_module", "_get_module_for_linking")(JITCodeLibrary)
attrgetter("_load_overload")(FunctionCache)


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Skip the function passes, which the module passes repeat."""
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Optimize without loop unrolling, because our vectors already span several registers."""
        inlining, builder = self.codegen._module_pass_manager(opt=0, cost="cheap")
        inlining.run(self._final_module, builder)
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = True
        options.loop_unrolling = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self.codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _InlineLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """Skip optimization, which happens after this code is linked into a kernel."""

    def _finalize_final_module(self) -> None:
        """Keep a copy of the module for linking, and generate no machine code."""
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _MemoizedTypingContext:
    """Resolves each call once, where type inference would in every iteration."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._signatures: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        call = (function, tuple(args), tuple(dict(keywords).items()))
        if self._signatures.get(call) is None:
            self._signatures[call] = self._context.resolve_function_type(function, args, keywords)
        return self._signatures[call]


class KernelCompiler(Compiler):
    library_class: type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        self.state.library = library
        self.state.typingctx = _MemoizedTypingContext(self.state.typingctx)
        # Compilation creates millions of objects, and garbage collection takes a seventh of it.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class _InlineCompiler(KernelCompiler):
    library_class = _InlineLibrary


SUBROUTINE_OPTIONS = frozendict[str, Any](pipeline_class=_InlineCompiler)
# Inlined code allocates nothing, so it needs no reference counting in the hot loops.
INLINE_OPTIONS = frozendict[str, Any](pipeline_class=_InlineCompiler, _nrt=False)


class _KernelCache(FunctionCache):
    """numba's cache, except that it tolerates I/O errors and skips users' recurrences."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not _is_cacheable(signature):
            return None
        # numba would first import its whole compiler, which takes a fifth of the command's time.
        # Machine code needs only the runtime that allocates arrays.
        rtsys.initialize(context)
        try:
            compiled = self._load_overload(signature, context)
        except Exception:  # a corrupt pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None
        # After concurrent writes, an index entry can point to the code of another signature.
        if compiled is not None and tuple(compiled.signature.args) != tuple(signature):
            return None
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if _is_cacheable(signature):
            with suppress(Exception):  # the code is in memory, so the call can proceed
                super().save_overload(signature, compiled)


def _is_cacheable(signature: Any) -> bool:
    return not any(is_user_record(getattr(arg, "instance_class", None)) for arg in signature)


def make_kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    dispatcher = njit(no_cfunc_wrapper=True, pipeline_class=KernelCompiler, **options)(function)
    with suppress(RuntimeError):  # no directory is writable, so each process compiles
        dispatcher._cache = _KernelCache(function)
    return dispatcher
