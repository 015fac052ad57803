"""The peer libraries, each in its fastest configuration and on all cores.

Each job starts a new process, so the slow imports are lazy.
"""

import os
import pickle
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from rapidfuzz import distance, process
lazy import faiss
lazy import kmedoids
lazy import stringzilla as sz
lazy import stringzillas as szs
lazy from dtaidistance import dtw, dtw_ndim
lazy from sklearn.cluster import KMeans
lazy from tslearn.clustering import TimeSeriesKMeans
lazy from tslearn.utils import to_time_series_dataset

from benchmarks.harness import TimedResult

SCRIPT_DIRECTORY = Path(__file__).parent


def run_rapidfuzz(scorer, rows, others=None):
    scorer = getattr(distance, scorer).distance
    return process.cdist(rows, rows if others is None else others, scorer=scorer, workers=-1)


def run_stringzilla(texts, others=None):
    cores = szs.DeviceScope(cpu_cores=os.cpu_count())
    excluded = ("skylake", "icelake") if os.environ.get("NUMBA_CPU_NAME") == "haswell" else ()
    capabilities = tuple(name for name in szs.__capabilities__ if name not in excluded)
    engine = szs.LevenshteinDistances(capabilities=capabilities)
    return engine(sz.Strs(texts), None if others is None else sz.Strs(others), device=cores)


def run_dtaidistance(rows, window=None):
    # dtaidistance's window includes the diagonal, and its pruning can return infinity.
    options = {"window": None if window is None else window + 1}
    if np.ndim(rows[0]) == 2:
        return dtw_ndim.distance_matrix_fast(rows, **options)
    return dtw.distance_matrix_fast(rows, use_pruning=False, **options)


def run_faster_pam(matrix, k):
    return kmedoids.fasterpam(matrix, k, random_state=0).loss


def run_tslearn(rows, k):
    """Return the centers. tslearn runs on one core, because `n_jobs=-1` is slower."""
    model = TimeSeriesKMeans(k, metric="dtw", random_state=0)
    centers = model.fit(to_time_series_dataset(rows)).cluster_centers_[..., 0]
    return [center[~np.isnan(center)] for center in centers]


def run_sklearn(points, k, restarts=10, seed=0, **options):
    return KMeans(k, n_init=restarts, random_state=seed, **options).fit(points)


def run_faiss(points, k):
    """Return the centers from one random start, in float32, on 256 rows per cluster."""
    points32 = np.ascontiguousarray(points, np.float32)
    model = faiss.Kmeans(points.shape[1], k, seed=0, min_points_per_centroid=1)
    model.train(points32)
    model.assign(points32)
    return model.centroids.astype(float)


def run_aeon(python, task, calls):
    """Return a `TimedResult` for each argument tuple in `calls`.

    aeon pins an older numba, so it runs in the separate environment of `python`.
    """
    request = pickle.dumps((task, calls))
    completed = subprocess.run(
        [python, SCRIPT_DIRECTORY / "run_aeon.py"], input=request, capture_output=True, check=True
    )
    return [TimedResult(*result) for result in pickle.loads(completed.stdout)]


def run_traminer(rscript, rows, costs):
    with tempfile.TemporaryDirectory() as directory:
        source, target = Path(directory, "rows.csv"), Path(directory, "matrix")
        source.write_text("".join(",".join(row) + "\n" for row in rows))
        command = [rscript, SCRIPT_DIRECTORY / "run_traminer.R", source, str(costs), target]
        seconds = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])
        return TimedResult(np.fromfile(target).reshape(len(rows), -1), seconds)
