"""A SIMD vector type for numba kernels.

Each cell of a dynamic program depends on the previous one, so auto-vectorization fails. Kernels
instead hold one pair of sequences in each lane of an explicit LLVM vector, which LLVM splits into
AVX-512, AVX2 or NEON registers. The number of lanes depends on the CPU and the recurrence. Every
operation rounds identically on all CPUs, so that number never changes a result.

`load` and `store` take an index in units of vectors, and do not check bounds.
"""

import operator
import platform
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from seqcluster.common.types import Array
from seqcluster.compute.cache import get_cpu_features

type Vector = Any
"""In annotations, a value of `VectorType`; it exists only inside compiled code."""

_CACHE_LINE_BYTES = 64
_DEFAULT_REGISTER_COUNT = 2

MAX_LANES = frozendict(uint8=64, uint16=64, uint32=64, float32=32, float64=16)
"""The maximum lane count of each supported dtype. More lanes would be idle on small inputs, and a
lane mask must fit in 64 bits."""


def _get_register_bytes() -> int:
    """Return the width of a vector register on the CPU that numba compiles for."""
    features = get_cpu_features()
    if "+avx512bw" in features:
        return 64
    # NEON's registers are half as wide as those of AVX2 and twice as many, so a pair counts as one.
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    return 32 if "+avx2" in features or is_arm else 16


_REGISTER_BYTES = _get_register_bytes()


def in_registers[T](count: int) -> Callable[[type[T]], type[T]]:
    """Mark a rule whose vectors should each take 1, 2 or 4 registers.

    More hide the latency of the cell on the left. Fewer suit a rule with many live values.
    """
    if count not in (1, 2, 4):
        raise ValueError(f"count must be 1, 2 or 4 registers; got {count!r}.")

    def mark_rule(rule: Any) -> Any:
        rule._register_count = count
        return rule

    return mark_rule


def count_lanes(dtype: Any, rule: Any = None) -> int:
    """Return the number of `dtype` values that fill the registers of one vector of `rule`."""
    return _compute_lane_count(getattr(rule, "_register_count", _DEFAULT_REGISTER_COUNT), dtype)


@cache
def _compute_lane_count(registers: int, dtype: Any) -> int:
    name = str(dtype)
    return min(registers * _REGISTER_BYTES // np.dtype(name).itemsize, MAX_LANES[name])


def allocate_aligned(size: int) -> Array:
    """Return uninitialized floats, aligned so that no vector load spans two cache lines."""
    buffer = np.empty(size + _CACHE_LINE_BYTES // 8)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES // 8
    return buffer[offset : offset + size]


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


class _VectorArray(types.Array):
    """A flat array whose numba type includes the lane count of its vectors."""

    def __init__(self, vector: VectorType) -> None:
        self.vector = vector
        super().__init__(vector.dtype, 1, "C", name=f"array({vector})")

    @property
    def key(self) -> Any:
        return self.vector

    def copy(self, **changes: Any) -> Any:
        """Return the type of a slice, which keeps the lane count."""
        array_type = super().copy(**changes)
        return self if array_type == super().copy() else array_type


register_model(_VectorArray)(models.ArrayModel)


def _get_vector_type(like: Any) -> VectorType:
    """Return the vector type for the numba type of a vector, array, scalar or rule."""
    if isinstance(like, VectorType):
        return like
    if isinstance(like, _VectorArray):
        return like.vector
    if isinstance(like, types.BaseNamedTuple):
        dtype = like[like.fields.index("far")]
        return VectorType(dtype, count_lanes(dtype, like.instance_class))
    dtype = like.dtype if isinstance(like, types.Array) else like
    return VectorType(dtype, count_lanes(dtype))


@intrinsic
def allocate_vectors(_: Any, count: Any, like: Any) -> Any:
    """Return an uninitialized, aligned array of `count` vectors of the type for `like`."""
    vector = _get_vector_type(like)

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item_bytes = context.get_constant(types.intp, vector.dtype.bitwidth // 8)
        size = builder.mul(args[0], args[0].type(vector.lanes))
        memory = context.nrt.meminfo_alloc_aligned(
            builder, builder.mul(size, item_bytes), _CACHE_LINE_BYTES
        )
        array = context.make_array(signature.return_type)(context, builder)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), array.data.type)
        context.populate_array(
            array,
            data=data,
            shape=[size],
            strides=[item_bytes],
            itemsize=item_bytes,
            meminfo=memory,
        )
        return array._getvalue()

    return _VectorArray(vector)(types.intp, like), emit_code


@intrinsic
def get_lane_count(_: Any, like: Any) -> Any:
    """Return the lane count of the vector type for `like`, as a compile-time constant."""
    count = _get_vector_type(like).lanes
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, count)


def _is_float(value: Any) -> bool:
    return not isinstance(value.type.element, ir.IntType)


def _call_llvm(builder: Any, name: str, *args: Any) -> Any:
    """Call an LLVM intrinsic whose arguments and result have one vector type."""
    llvm_type = args[0].type
    name = f"llvm.{name}.v{llvm_type.count}{llvm_type.element.intrinsic_name}"
    signature = ir.FunctionType(llvm_type, [llvm_type] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _emit_comparison(builder: Any, relation: str, a: Any, b: Any) -> Any:
    compare = builder.fcmp_ordered if _is_float(a) else builder.icmp_unsigned
    return compare(relation, a, b)


def _get_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    llvm_type = context.get_value_type(_get_vector_type(array_type))
    return builder.gep(builder.bitcast(data, llvm_type.as_pointer()), [index])


def _wrap_emit(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `emit(builder, *operands)` to the signature of numba's code generators."""
    return lambda context, builder, signature, args: emit(builder, *args)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return the vector at `index`."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_get_address(context, builder, array, *args), align=1)

    return _get_vector_type(array)(array, types.intp), emit_code


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Overwrite the vector at `index`."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _get_address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, _get_vector_type(array)), emit_code


@intrinsic
def splat(_: Any, value: Any, like: Any) -> Any:
    """Broadcast `value` to every lane of the vector type for `like`."""
    vector = _get_vector_type(like)

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        llvm_type = context.get_value_type(vector)
        scalar = context.cast(builder, args[0], value, vector.dtype)
        first = builder.insert_element(ir.Constant(llvm_type, None), scalar, cgutils.int32_t(0))
        zeros = ir.Constant(ir.VectorType(cgutils.int32_t, llvm_type.count), None)
        return builder.shuffle_vector(first, first, zeros)

    return vector(value, like), emit_code


@intrinsic
def shift_in(_: Any, first: Any, rest: Any) -> Any:
    """Return lane 0 of `first`, followed by the lanes of `rest` shifted up by one."""
    mask = ir.VectorType(cgutils.int32_t, rest.lanes)([0, *range(rest.lanes, 2 * rest.lanes - 1)])
    return rest(first, rest), _wrap_emit(lambda builder, a, b: builder.shuffle_vector(a, b, mask))


def _define_mask(relation: str) -> Any:
    def compare_lanes(_: Any, a: Any, b: Any) -> Any:
        def emit_code(builder: Any, x: Any, y: Any) -> Any:
            bits = builder.bitcast(_emit_comparison(builder, relation, x, y), ir.IntType(a.lanes))
            return builder.zext(bits, ir.IntType(64))

        return types.int64(a, b), _wrap_emit(emit_code)

    return intrinsic(compare_lanes)


mask_equal = _define_mask("==")
"""Return an integer whose bit `i` is set if `a[i] == b[i]`."""

mask_less = _define_mask("<")
"""Return an integer whose bit `i` is set if `a[i] < b[i]`."""


@intrinsic
def find_lowest_bit(_: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit of a nonzero integer."""
    return bits(bits), _wrap_emit(lambda builder, x: builder.cttz(x, cgutils.true_bit))


def _define_select(relation: str) -> Any:
    def select_lanes(_: Any, a: Any, b: Any, if_true: Any, if_false: Any) -> Any:
        def emit_code(builder: Any, x: Any, y: Any, *options: Any) -> Any:
            return builder.select(_emit_comparison(builder, relation, x, y), *options)

        return if_true(a, b, if_true, if_false), _wrap_emit(emit_code)

    return intrinsic(select_lanes)


select_if_equal = _define_select("==")
"""Return `if_true if a == b else if_false` in each lane."""

select_if_less = _define_select("<")
"""Return `if_true if a < b else if_false` in each lane."""


def _define_unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: (a(a), _wrap_emit(emit)))


def _define_binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (a(a, b), _wrap_emit(emit)))


def _select_operand(relation: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_emit_comparison(builder, relation, a, b), a, b)


least = _define_binary(partial(_select_operand, "<"))
greatest = _define_binary(partial(_select_operand, ">"))
magnitude = _define_unary(lambda builder, a: _call_llvm(builder, "fabs", a))
popcount = _define_unary(lambda builder, a: _call_llvm(builder, "ctpop", a))


@_define_binary
def add_saturating(builder: Any, a: Any, b: Any) -> Any:
    """Add costs. Integer lanes saturate at their maximum, where `+` would wrap."""
    return builder.fadd(a, b) if _is_float(a) else _call_llvm(builder, "uadd.sat", a, b)


@intrinsic
def add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    """Return `total + a * b` with one rounding, even on a CPU without fused multiply-add."""
    emit_code = _wrap_emit(lambda builder, t, x, y: _call_llvm(builder, "fma", x, y, t))
    return total(total, a, b), emit_code


def _define_operator(
    symbol: Callable[..., Any], integer_method: str, float_method: str = ""
) -> None:
    """Define a Python operator on two vectors of one type, by `IRBuilder` method names."""

    @type_callable(symbol)
    def infer_type(_: Any) -> Callable[..., Any]:
        return lambda a, b: a if isinstance(a, VectorType) and a == b else None

    @lower_builtin(symbol, VectorType, VectorType)
    @_wrap_emit
    def emit_code(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, float_method if _is_float(a) else integer_method)(a, b)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.sub, "sub", "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.and_, "and_")
_define_operator(operator.or_, "or_")
_define_operator(operator.xor, "xor")
_define_operator(operator.rshift, "lshr")

type_callable(operator.invert)(lambda _: lambda a: a if isinstance(a, VectorType) else None)
lower_builtin(operator.invert, VectorType)(_wrap_emit(lambda builder, a: builder.not_(a)))
