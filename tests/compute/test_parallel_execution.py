"""Threads, cancellation and the progress bar."""

import _thread
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import naive
import pytest
from generated import make_token_rows
from processes import run_python

import seqcluster as sc
from seqcluster.compute import parallel, progress
from seqcluster.compute.parallel import check_cancelled, open_execution_context, run_tasks
from seqcluster.distances.function import memoize_distance
from seqcluster.distances.registry import to_distance


def test_nested_tasks_return_in_order():
    def compute_powers(i):
        return run_tasks(pow, [(i, j) for j in range(5)])

    with open_execution_context("", workers=3):
        assert run_tasks(compute_powers, [(i,) for i in range(9)]) == [
            [i**j for j in range(5)] for i in range(9)
        ]


def test_tasks_run_concurrently():
    barrier = threading.Barrier(2, timeout=60)
    with open_execution_context("", workers=2):
        assert sorted(run_tasks(barrier.wait, [(), ()])) == [0, 1]


def test_ctrl_c_stops_every_thread():
    started, stopped = threading.Event(), threading.Event()

    def run_task():
        if threading.current_thread() is threading.main_thread():
            started.wait(60)
            signal.raise_signal(signal.SIGINT)
        started.set()
        try:
            for _ in range(6000):
                check_cancelled()
                time.sleep(0.01)
        except parallel.CancelledError:
            stopped.set()

    with pytest.raises(KeyboardInterrupt), open_execution_context("", workers=2):
        run_tasks(run_task, [(), ()])
    assert stopped.wait(60)
    assert sc.pairwise(["a", "b"])[0, 1] == 1


def test_ctrl_c_does_not_wait_for_a_long_kernel():
    release = threading.Event()

    def run_kernel():
        _thread.interrupt_main()
        release.wait(60)
        release.set()

    with pytest.raises(KeyboardInterrupt):
        parallel.call_interruptibly(run_kernel, seconds=10)
    assert not release.is_set()
    release.set()
    assert parallel.call_interruptibly(lambda: 7, seconds=10) == 7


def test_failure_on_another_thread_cancels_pending_tasks():
    failed, barrier, completed = threading.Event(), threading.Barrier(2, timeout=60), []

    def run_task():
        if threading.current_thread() is not threading.main_thread():
            failed.set()
            raise ZeroDivisionError
        assert failed.wait(60)
        # The barrier needs the pool's only thread, so that thread has handled its failure by now.
        run_tasks(barrier.wait, [(), ()])
        completed.append(None)

    with pytest.raises(ZeroDivisionError), open_execution_context("", workers=2):
        run_tasks(run_task, [()] * 1000)
    assert len(completed) <= 1  # the task that the main thread may have started already


def test_progress_bar_is_delayed_and_can_be_disabled(rng, capsys, monkeypatch):
    rows = make_token_rows(rng, 20)
    monkeypatch.setattr(progress, "_is_terminal", lambda: True)
    for delay, is_enabled, expected in [(1e9, True, False), (0, False, False), (0, True, True)]:
        monkeypatch.setattr(progress, "_DELAY_SECONDS", delay)
        sc.k_means(2, rows, progress=is_enabled)
        out, err = capsys.readouterr()
        assert (out, "k-means" in err) == ("", expected)


def test_concurrent_calls_give_equal_results(rng):
    rows = make_token_rows(rng, 400)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: sc.k_means(3, rows, seed=0).labels, range(2))
    assert (first == second).all()


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 3])
def test_default_worker_count_follows_python_cpu_count(count):
    code = """
from seqcluster.compute.parallel import get_worker_count, open_execution_context
with open_execution_context(""):
    print(get_worker_count())
"""
    assert run_python(code, PYTHON_CPU_COUNT=str(count)) == str(count)


def test_invalid_executor_raises_type_error():
    with pytest.raises(TypeError, match="executor must be"):
        sc.pairwise(["a"], executor=4)


def test_progress_bar_is_not_written_to_a_file(rng, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    sc.k_means(2, make_token_rows(rng, 20))
    assert capsys.readouterr().err == ""


def test_memoized_distances_are_not_pickled(rng):
    rows, distance = (
        sc.Sequences(make_token_rows(rng, 60)),
        memoize_distance(to_distance(naive.compute_hamming)),
    )
    size = len(pickle.dumps(distance))
    distance.between(rows, rows)
    assert distance.cache
    assert len(pickle.dumps(distance)) == size
