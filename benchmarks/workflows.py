"""End-to-end jobs: plots, the command, and thread scaling."""

import io
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import seqcluster as sc
from benchmarks import inputs
from benchmarks.harness import Job, TimedResult, register_job

register = partial(register_job, "Whole jobs")
EXAMPLE_FILE = Path(__file__).parents[1] / "data" / "sequences_str.csv"
_temporary_directories = []  # deleted when the process exits


def make_temporary_directory():
    _temporary_directories.append(tempfile.TemporaryDirectory())
    return Path(_temporary_directories[-1].name)


def write_token_file(count):
    """Write `count` nearly all distinct rows of about 30 tokens, and return the path."""
    rows, path = inputs.make_token_rows(count, 30, k=10), make_temporary_directory() / "rows.csv"
    with path.open("w") as file:
        file.write(",".join(f"item{i}" for i in range(sc.max_dim(rows))) + "\n")
        file.writelines(",".join(row) + "\n" for row in rows)
    return path


def make_plot_job(plot, make_rows, distance, _):
    pyplot.switch_backend("Agg")
    result = sc.k_means(6, make_rows(), distance, seed=0, progress=False)

    def draw_png():
        plot(result)
        pyplot.savefig(io.BytesIO(), format="png")
        pyplot.close("all")

    return Job(draw_png, compare=lambda *_: "")


TOKENS = (
    "tokens 100,000 x 30",
    partial(inputs.make_token_rows, 100_000, 30),
    "damerau-levenshtein",
)
SERIES = ("series 20,000 x 100", partial(inputs.make_series, 20_000, 100), "dtw")
POINTS = ("points 100,000 x 16", partial(inputs.make_points, 100_000, 16, 6), None)
for name, plot, (label, *data) in [
    *(("plot_clusters", sc.plot_clusters, kind) for kind in (TOKENS, SERIES, POINTS)),
    ("plot_clusters aligned", partial(sc.plot_clusters, align=True), TOKENS),
    ("plot_data", lambda result: sc.plot_data(result.data), TOKENS),
    ("plot_distribution", sc.plot_distribution, TOKENS),
    ("plot_silhouette", sc.plot_silhouette, SERIES),
]:
    register(f"{name} to PNG, {label}")(partial(make_plot_job, plot, *data))

# A child inherits its parent's peak RSS, so the command is started from a small launcher process.
_PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def make_command_job(*arguments, cold=False):
    launcher = [sys.executable, "-c", _PEAK_MEMORY_SCRIPT]
    command = [*launcher, sys.executable, "-m", "seqcluster", "cluster", *arguments]

    def run_command():
        environment = os.environ | (
            {"NUMBA_CACHE_DIR": str(make_temporary_directory())} if cold else {}
        )
        start = time.perf_counter()
        peak = subprocess.check_output(command, env=environment)
        megabytes = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
        return TimedResult(None, time.perf_counter() - start, megabytes)

    return Job(run_command, compare=lambda *_: "", is_cold=cold)


register("the command on the bundled file, first time")(
    lambda _: make_command_job(EXAMPLE_FILE, cold=True)
)
register("the same with --report, first time")(
    lambda _: make_command_job(
        EXAMPLE_FILE, "--report", make_temporary_directory() / "report.html", cold=True
    )
)
register("the command on the bundled file, after that")(lambda _: make_command_job(EXAMPLE_FILE))
for count in (100_000, 1_000_000):
    register(f"the command, file to labels, tokens {count:,} x 30, k=10")(
        lambda _, n=count: make_command_job(
            write_token_file(n), "-k", "10", "--out", make_temporary_directory() / "labels.csv"
        )
    )


def make_threads_job(call):
    peer_calls = {"seqcluster, 1 thread": lambda: call(workers=1, progress=False)}
    return Job(
        call, peer_calls, lambda a, b: "equal" if np.array_equal(a, b) else "DIFFER", workers=2
    )


@register("2 threads, pairwise, DTW 800 x 128")
def make_matrix_threads_job(_):
    return make_threads_job(partial(sc.pairwise, inputs.make_series(800, 128), "dtw"))


def make_k_means_threads_job(make_rows, distance, _):
    rows = make_rows()

    def compute_labels(**options):
        # A new `Sequences` has no cached state, such as the deduplicated rows.
        data = sc.Sequences(rows) if isinstance(rows, sc.Sequences) else rows
        return sc.k_means(10, data, distance, seed=0, **options).labels

    return make_threads_job(compute_labels)


def make_token_sequences():
    """Return `Sequences`, as a reader does, because encoding lists is single-threaded."""
    return sc.Sequences(inputs.make_code_rows(300_000, 30, k=10)[0], kind="tokens")


for label, make_rows, distance in [
    ("DTW 25,000 x 100", partial(inputs.make_series, 25_000, 100), "dtw"),
    ("tokens 300,000 x 30", make_token_sequences, "damerau-levenshtein"),
    ("points 1,000,000 x 2", partial(inputs.make_points, 1_000_000, 2, 10), "euclidean"),
]:
    register(f"2 threads, k_means, {label}, k=10")(
        partial(make_k_means_threads_job, make_rows, distance)
    )
