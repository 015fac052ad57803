"""Benchmark jobs, and the measurement of their time and memory."""

import contextlib
import gc
import re
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

from seqcluster.compute.parallel import open_execution_context

JOBS = {}
_TARGET_SECONDS, _MAX_REPEATED_SECONDS, _MAX_RUNS = 0.5, 2.0, 15


def register_job(section, name, requires=()):
    """Register a function that maps the command's options to a `Job`, or to a list to pool."""

    def register(builder):
        JOBS[name] = (section, builder, requires)
        return builder

    return register


def check_equal(ours, theirs):
    return "equal" if all(map(np.allclose, ours, theirs, strict=False)) else "DIFFER"


def format_cost_ratio(ours, theirs):
    """Format our cost divided by the peer's: the geometric mean and, for several, the maximum."""
    ratios = np.divide(ours, theirs)
    worst = f", worst {ratios.max():.5f}" if len(ratios) > 1 else ""
    return f"cost {geometric_mean(ratios):.5f}{worst}"


@dataclass
class Job:
    """One call per implementation. Results pass through `score`, untimed, and then `compare`."""

    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    compare: Callable[[list, list], str] = check_equal
    score: Callable[[Any], Any] = lambda result: result
    warm_up: Callable[[], Any] | None = None  # for a peer that compiles, and is too slow to repeat
    calls: int = 1  # repetitions per timing, for calls below the timer's resolution
    workers: int | None = None
    is_cold: bool = False  # whether to time our first call, without a warm-up
    cells: float = 0  # DP cells per call; if set, the throughput is reported


class TimedResult(NamedTuple):
    """A result with its timing. Jobs that run another program return one themselves."""

    result: Any
    seconds: float
    megabytes: float | None = None


class Timing(NamedTuple):
    name: str
    seconds: float
    megabytes: float | None
    job_seconds: list[float]  # the time of each pooled job


def measure_jobs(jobs):
    """Return our timing, the fastest peer's timing, and the comparison of the results."""
    warnings.simplefilter("ignore")
    jobs = [jobs] if isinstance(jobs, Job) else list(jobs)
    first = jobs[0]
    our_calls = [_wrap_in_context(job) for job in jobs]
    our_timing, scores = _measure_implementation(
        "seqcluster", jobs, our_calls, warm_up=not first.is_cold
    )
    if first.warm_up:
        first.warm_up()
    peer_results = [
        _measure_implementation(name, jobs, [job.peers[name] for job in jobs])
        for name in first.peers
    ]
    peer_timing, peer_scores = min(
        peer_results, key=lambda result: result[0].seconds, default=(None, None)
    )
    comparison = first.compare(scores, peer_scores)
    if peer_timing and len(jobs) > 1:
        speedups = np.divide(peer_timing.job_seconds, our_timing.job_seconds)
        comparison += f"; {speedups.min():.2f}x on the worst set"
    if first.cells:
        comparison += f"{first.cells / our_timing.seconds / 1e9:.1f} G cells/s"
    return our_timing, peer_timing, comparison


def _wrap_in_context(job):
    """Return `job.ours` with the job's worker count and no progress bar, in every nested call."""

    def run_job():
        with open_execution_context("", job.workers, progress=False):
            return job.ours()

    return job.ours if job.calls > 1 else run_job


def _measure_implementation(name, jobs, calls, warm_up=False):
    time.sleep(0.2)  # wait for the previous implementation's idle threads to stop spinning
    runs = [_time_call(call, job.calls, warm_up) for job, call in zip(jobs, calls, strict=True)]
    peaks = [run.megabytes for run in runs]
    times = [run.seconds for run in runs]
    seconds = geometric_mean(times)
    scores = [job.score(run.result) for job, run in zip(jobs, runs, strict=True)]
    return Timing(name, seconds, None if None in peaks else max(peaks), times), scores


def _time_call(call, call_count, warm_up):
    """Return the result, the minimum time and the maximum memory over several runs."""
    runs, result = [], None
    if warm_up:
        call()
    gc.collect()
    while _should_repeat([seconds for seconds, _ in runs]):
        result = None
        baseline, start = _reset_peak_memory(), time.perf_counter()
        for _ in range(call_count):
            result = call()
        seconds = time.perf_counter() - start
        if isinstance(result, TimedResult):
            return result
        runs.append((seconds, None if baseline is None else _read_memory("VmHWM") - baseline))
    times, peaks = zip(*runs, strict=True)
    return TimedResult(result, min(times) / call_count, None if None in peaks else max(peaks))


def _should_repeat(times):
    limit = _TARGET_SECONDS if len(times) > 1 else _MAX_REPEATED_SECONDS
    return len(times) < _MAX_RUNS and sum(times) < limit


def _reset_peak_memory():
    """Reset Linux's peak RSS counter and return the current RSS; return None elsewhere."""
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
        return _read_memory("VmRSS")


def _read_memory(name):
    """Return a field of /proc/self/status in MiB."""
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
