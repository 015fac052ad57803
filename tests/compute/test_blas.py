"""An execution context limits BLAS to one thread, and restores the user's setting."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from seqcluster.compute.blas import limit_blas_threads
from seqcluster.compute.parallel import open_execution_context


def get_blas_thread_count():
    return min(
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    )


@pytest.fixture(autouse=True)
def two_blas_threads():
    with threadpool_limits(2, "blas"):
        if not any(library["user_api"] == "blas" for library in threadpool_info()):
            pytest.skip("this BLAS has no setting for threads")
        yield


def test_thread_count_is_restored_after_an_exception():
    with open_execution_context(""):
        assert get_blas_thread_count() == 1
    with pytest.raises(KeyboardInterrupt), open_execution_context(""):
        raise KeyboardInterrupt
    assert get_blas_thread_count() == 2


def test_contexts_may_close_out_of_order():
    first, second = limit_blas_threads(), limit_blas_threads()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert get_blas_thread_count() == 1
    second.__exit__(None, None, None)
    assert get_blas_thread_count() == 2
