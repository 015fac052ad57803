"""Time seqcluster and its peers, check that their results agree, and print the speed ratios."""

import argparse
import multiprocessing
import os
import platform
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path

from numba.core.codegen import get_host_cpu_features

from benchmarks import (  # noqa: F401
    clustering,
    distances,
    features,
    main_job,
    reading,
    real,
    study,
    workflows,
)
from benchmarks.harness import JOBS, measure_jobs

# Disables AVX-512 in numba, numpy, OpenBLAS and faiss. rapidfuzz has no AVX-512 code.
AVX2_ENVIRONMENT = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+avx,+fma,+bmi,+bmi2,+popcnt,+lzcnt,+sse4.2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_SIMD_LEVEL": "AVX2",
    "FAISS_OPT_LEVEL": "AVX2",
}
PACKAGES = "numba numpy pandas scipy scikit-learn rapidfuzz stringzilla dtaidistance tslearn"
PACKAGES += " kmedoids faiss-cpu"


def run_in_new_process(name, options, environment):
    """Isolate the job from the memory and the spinning threads of other jobs."""
    original = dict(os.environ)
    os.environ.update(environment)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(run_job, name, options).result()
    finally:
        os.environ.clear()
        os.environ.update(original)


def run_job(name, options):
    return measure_jobs(JOBS[name][1](options))


def format_duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def format_ratio(ours, peer):
    if peer is None:
        return format_duration(ours.seconds)
    speedup = peer.seconds / ours.seconds
    decimals = 0 if speedup >= 20 else 1 if speedup >= 1 else 2
    return f"{speedup:,.{decimals}f}x"


def describe_processor():
    info = Path("/proc/cpuinfo")
    match = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{match[1] if match else platform.processor()}, {os.cpu_count()} cores"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help="jobs whose names match")
    parser.add_argument("--data", type=Path, metavar="DIRECTORY", help="the real datasets")
    parser.add_argument("--avx512", action="store_true", help="run each job again with AVX-512")
    parser.add_argument("--aeon", metavar="PYTHON", help="a Python interpreter with aeon")
    parser.add_argument("--rscript", metavar="RSCRIPT", help="an Rscript with TraMineR")
    options = parser.parse_args()

    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES.split())
    has_avx512 = "+avx512f" in get_host_cpu_features()
    if options.avx512 and not has_avx512:
        parser.error("this processor has no AVX-512")
    restriction = ", limited to AVX2" if has_avx512 else ""
    print(f"{describe_processor()}{restriction}; Python {platform.python_version()}, {versions}")
    columns = ["job", "time", "fastest peer", "ratio", "answers", "MB"]
    if options.avx512:
        columns.insert(4, "AVX-512")
    section, has_mismatch, start = None, False, time.perf_counter()
    for name in sorted(JOBS, key=lambda name: JOBS[name][0] != main_job.SECTION):
        title, _, requires = JOBS[name]
        if not re.search(options.only, f"{title}: {name}"):
            continue
        if not all(getattr(options, option) for option in requires):
            print(f"skipped without --{' --'.join(requires)}: {name}", file=sys.stderr)
            continue
        if title != section:
            section = title
            print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
        ours, peer, comparison = run_in_new_process(
            name, options, AVX2_ENVIRONMENT if has_avx512 else {}
        )
        cells = [name, format_duration(ours.seconds), peer.name if peer else "none"]
        cells.append(format_ratio(ours, peer) if peer else "")
        if options.avx512:
            cells.append(format_ratio(*run_in_new_process(name, options, {})[:2]))
        timings = [timing for timing in (ours, peer) if timing]
        memory = " / ".join("-" if s.megabytes is None else f"{s.megabytes:,.0f}" for s in timings)
        print(f"| {' | '.join([*cells, comparison, memory])} |", flush=True)
        has_mismatch = has_mismatch or "DIFFER" in comparison
    print(f"\nTotal time: {(time.perf_counter() - start) / 60:.1f} minutes.", file=sys.stderr)
    return int(has_mismatch)
