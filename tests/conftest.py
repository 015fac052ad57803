import os

import numpy as np
import pytest

from seqcluster.compute import progress

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def disable_progress_bar(monkeypatch):
    """The output on stderr must not depend on the compilation time."""
    monkeypatch.setattr(progress, "_DELAY_SECONDS", float("inf"))
