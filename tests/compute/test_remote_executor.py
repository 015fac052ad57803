"""Process pools and Dask clusters as executors."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import naive
import numpy as np
import pytest
from distributed import Client, LocalCluster
from generated import make_blobs, make_token_clusters, make_token_rows
from processes import run_python

import seqcluster as sc
from seqcluster import limits
from seqcluster.cli import main
from seqcluster.compute import parallel
from seqcluster.compute.parallel import open_execution_context, run_tasks

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


JOBS = {
    "matrix": lambda rows, **options: sc.pairwise(rows * 2, **options),
    "predict": lambda rows, **options: sc.k_means(3, rows, seed=0).predict(rows, **options),
    "counter": lambda rows, **options: (
        sc.cluster_counter(5, rows[:90], runs=6, seed=0, **options).counts
    ),
    "sweep": lambda rows, **options: sc.choose_k(rows, max_clusters=4, seed=0, **options).table,
    "stability": lambda rows, **options: sc.stability(
        sc.k_means(4, rows[:90], seed=0), seed=0, **options
    ),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("fixture_name", ["client", "processes"])
def test_executor_result_equals_local_result(job, fixture_name, request, rng, monkeypatch):
    executor, sent = request.getfixturevalue(fixture_name), []
    submit = executor.submit
    monkeypatch.setattr(executor, "submit", lambda *a, **k: sent.append(0) or submit(*a, **k))
    monkeypatch.setattr(parallel, "_MIN_EXECUTOR_SECONDS", 0)
    rows, _, _ = make_token_clusters(rng, 3, 300, length=150 if job == "predict" else 20)
    np.testing.assert_array_equal(JOBS[job](rows, executor=executor), JOBS[job](rows))
    assert sent


def test_each_chunk_is_scattered_once(client, rng, monkeypatch):
    scattered, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda d, **k: scattered.extend(d) or scatter(d, **k))
    monkeypatch.setattr(parallel, "_MIN_EXECUTOR_SECONDS", 0)
    rows, _, _ = make_token_clusters(rng, 2, 1000, length=200)
    remote = sc.k_means(2, rows, init=rows[:2], executor=client)
    assert (remote.labels == sc.k_means(2, rows, init=rows[:2]).labels).all()
    assert sum(len(part) for part in scattered if len(part) > 2) == len(rows)


def test_command_accepts_a_scheduler(client, tmp_path, capsys):
    points = os.path.join(os.path.dirname(__file__), "..", "..", "data", "points")
    line = ["best-k", points, "--out", str(tmp_path / "k.txt")]
    assert main([*line, "--scheduler", client.scheduler.address]) == main(line) == 0
    remote, local = np.array(capsys.readouterr().out.splitlines()).reshape(2, -1)
    assert remote.tolist() == local.tolist()


def test_killed_worker_does_not_change_the_result(client, rng, tmp_path):
    def compute_distance_or_exit(marker, x, y):
        if len(x) == len(y) == 6 and not marker.exists():
            marker.touch()
            os._exit(1)
        return sum(a != b for a, b in zip(x, y, strict=False)) + abs(len(x) - len(y))

    rows, marker = make_token_rows(rng, 300), tmp_path / "killed"
    matrix = sc.pairwise(rows, partial(compute_distance_or_exit, marker), executor=client)
    assert marker.exists()
    assert (matrix == naive.compute_matrix(naive.compute_hamming, rows)).all()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_do_not_inherit_the_execution_context(tmp_path, rng):
    for name in ("a.csv", "b.csv"):
        np.savetxt(tmp_path / name, rng.normal(size=(60, 8)), delimiter=",")
    code = f"""
import concurrent.futures, faulthandler, multiprocessing, seqcluster as sc
faulthandler.dump_traceback_later(240, exit=True)
sc.compute.parallel._MIN_EXECUTOR_SECONDS = 0
with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
    options = dict(dist_fun="dtw", max_clusters=2, executor=pool)
    print(sc.process_all_datasets({str(tmp_path)!r}, None, **options))
"""
    assert run_python(code) == str(
        sc.process_all_datasets(tmp_path, None, dist_fun="dtw", max_clusters=2)
    )


def test_workers_use_the_callers_paths_and_limits(client, tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)  # the workers were started elsewhere
    for name in ("a.txt", "b.txt"):
        np.savetxt(name, make_blobs(rng, [[0, 0], [30, 30]], 20)[0])
    options = {"output": None, "dist_fun": "dtw", "max_clusters": 2, "executor": client}
    assert sc.process_all_datasets(".", **options) == {"a.txt": 2, "b.txt": 2}
    monkeypatch.setattr(limits, "ROW_LENGTH", 1)
    with pytest.warns(UserWarning, match="limit for DTW is 1"):
        assert sc.process_all_datasets(".", **options) == {}


def test_lost_data_is_scattered_again(client):
    tasks = [(sc.Sequences(["ab"] * count),) for count in (1, 2, 3)]
    with open_execution_context("", executor=client):
        assert run_tasks(len, tasks) == [1, 2, 3]
        client.restart()  # no copy of the data is left
        assert run_tasks(len, tasks) == [1, 2, 3]
