"""Shorten the first run: while the command compiles its first kernels, a child compiles the last.

numba compiles one kernel at a time per process, hence the subprocess. It clusters a few synthetic
rows, and the command then loads the machine code from the disk cache.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from numba.core import event

from seqcluster.clustering.kgroups import Partition
from seqcluster.clustering.kmeans import k_means
from seqcluster.compute.jit import USES_NUMBA_INTERNALS
from seqcluster.compute.parallel import get_worker_count
from seqcluster.data.sequences import Sequences
from seqcluster.distances.damerau import DamerauLevenshtein
from seqcluster.distances.euclidean import Euclidean
from seqcluster.evaluation.choose_k.valleys import find_valleys


@contextmanager
def precompile_in_background(kind: str) -> Iterator[None]:
    """Run `compile_kernels(kind)` in a subprocess, once anything is compiled in this block."""
    # numba's stock cache does not detect an index that concurrent writes have corrupted.
    if get_worker_count() == 1 or not USES_NUMBA_INTERNALS:
        yield
        return
    listener = _CompileListener(kind)
    try:
        with event.install_listener("numba:compile", listener):
            yield
    finally:
        if listener.process:
            listener.process.kill()
            listener.process.wait()


class _CompileListener(event.Listener):
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: event.Event) -> None:
        code = f"from {__name__} import compile_kernels; compile_kernels({self.kind!r})"
        with suppress(OSError):  # the command then compiles everything itself
            # The child gets the command's `sys.path`; -P does not add the working directory.
            self.process = self.process or subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def on_end(self, _: event.Event) -> None:
        """Required by `Listener`."""


def compile_kernels(kind: str) -> None:
    """Run the command's last steps, in decreasing order of compile time."""
    rows = Sequences([[0], [1], [7, 7], [8, 7]], kind="tokens" if kind == "tokens" else None)
    distance = DamerauLevenshtein() if kind == "tokens" else Euclidean()
    distance.center(rows, rows.get_row(0))
    find_valleys(Partition.from_labels(1 - np.eye(2), np.ones(2), np.arange(2)), np.ones(2), 1.0, 1)
    k_means(2, rows, distance, init=rows[:2], workers=1)
    k_means(2, rows, distance, seed=0, workers=1)  # a report reruns the search to test stability
