"""Reading generated files, against pandas."""

from functools import partial

import numpy as np
import pandas as pd

import seqcluster as sc
from benchmarks.harness import Job, register_job
from benchmarks.workflows import make_temporary_directory, write_token_file

register = partial(register_job, "Reading")
ROW_COUNT = 1_000_000


def count_items(result):
    return result.lengths.sum() if isinstance(result, sc.Sequences) else result.count().sum()


def write_rectangular_file(row_count):
    path = make_temporary_directory() / "rectangular.csv"
    cells = np.random.default_rng(0).choice([f"w{i}" for i in range(20)], (row_count, 30))
    pd.DataFrame(cells).add_prefix("item").to_csv(path, index=False)
    return path


def make_token_file_job(write_file, _):
    path = write_file(ROW_COUNT)
    peer_calls = {"pandas": lambda: pd.read_csv(path)}  # faster than with dtype="category"
    return Job(lambda: sc.read_sequences(path), peer_calls, score=count_items)


register("read_sequences, tokens 1,000,000 x 30")(partial(make_token_file_job, write_token_file))
register("read_sequences, the same in rows of one length")(
    partial(make_token_file_job, write_rectangular_file)
)


@register("read_sequences, points 1,000,000 x 4")
def make_point_file_job(_):
    path = make_temporary_directory() / "points.csv"
    table = np.random.default_rng(0).normal(size=(ROW_COUNT, 4)).round(4)
    pd.DataFrame(table, columns=["height", "weight", "pulse", "sleep"]).to_csv(path, index=False)
    return Job(
        lambda: sc.read_sequences(path), {"pandas": lambda: pd.read_csv(path)}, score=count_items
    )


def make_event_log_job(options, _):
    """Read 100,000 cases of 20 activities, unsorted, with timestamps in seconds."""
    rng, path = np.random.default_rng(0), make_temporary_directory() / "log.csv"
    seconds = rng.integers(0, 10**8, ROW_COUNT).astype("timedelta64[s]")
    columns = {
        "case": np.char.add("c", rng.integers(0, ROW_COUNT // 10, ROW_COUNT).astype(str)),
        "activity": rng.choice([f"task {number}" for number in range(20)], ROW_COUNT),
        "timestamp": np.datetime64("2020-01-01") + seconds,
    }
    pd.DataFrame(columns).to_csv(path, index=False)

    def read_and_sort():
        frame = pd.read_csv(path, parse_dates=["timestamp"])
        return frame.sort_values(["case", "timestamp"], kind="stable")[["activity"]]

    return Job(
        lambda: sc.read_events(path, **options), {"pandas": read_and_sort}, score=count_items
    )


COLUMN_OPTIONS = {"case": "case", "event": "activity", "time": "timestamp"}
register("read_events, 1,000,000 events")(partial(make_event_log_job, COLUMN_OPTIONS))
register("read_events, 1,000,000 events, with no options")(partial(make_event_log_job, {}))
