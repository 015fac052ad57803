"""Data in memory is read as the same data in a file is, and raises the same questions."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import seqcluster as sc


def to_csv_file(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return io.StringIO(text.getvalue())


@pytest.mark.parametrize("missing", [None, np.nan])
@pytest.mark.parametrize("distance", [None, "euclidean", "dtw"])
def test_one_missing_measurement_does_not_make_points_series(missing, distance, rng):
    rows = rng.normal(size=(200, 3)).tolist()
    rows[77][-1] = missing
    with pytest.raises(ValueError, match="row 77, position 2: a number is missing") as error:
        sc.k_means(2, rows, distance)
    assert sc.Sequences(rows, **error.value.suggestions[1].options).lengths[77] == 2


def test_numbers_from_the_csv_module_are_numbers(rng):
    points = rng.normal(size=(30, 3)).round(2)
    rows = list(csv.reader(to_csv_file(points.tolist())))
    for distance in (None, "dtw", "msm"):
        assert (sc.pairwise(rows, distance) == sc.pairwise(points, distance)).all()
    result = sc.k_means(2, rows, seed=0)
    assert result.predict(rows).tolist() == result.labels.tolist()
    with pytest.raises(ValueError, match="row 0, position 0: 'x' is not a number"):
        sc.k_means(2, [["x", "y", "z"], *rows])


def test_strings_that_are_labels_stay_tokens():
    assert sc.pairwise([["01", "2"], ["1", "2"]])[0, 1] == 1
    assert sc.pairwise(["0190", "9190"])[0, 1] == 1
    assert sc.pairwise([["1.5"], ["9.5"]], "levenshtein")[0, 1] == 1
    assert sc.pairwise([["1.5"], ["19.5"]], lambda x, y: abs(len(x[0]) - len(y[0])))[0, 1] == 1


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, lambda a: a.astype(str).tolist()])
def test_small_integers_are_ambiguous_as_in_a_file(form, rng):
    codes = rng.integers(1, 5, (30, 6))
    for read in (
        lambda: sc.read_sequences(to_csv_file(codes.tolist())),
        lambda: sc.k_means(2, form(codes)),
    ):
        with pytest.raises(ValueError, match="may be codes") as error:
            read()
    as_tokens, as_numbers, _ = error.value.suggestions
    assert sc.k_means(2, sc.Sequences(form(codes), **as_tokens.options)).data.kind == "tokens"
    assert sc.k_means(2, sc.Sequences(form(codes), **as_numbers.options)).data.kind == "points"
    assert sc.k_means(2, form(codes), "hamming").data.kind == "tokens"


def test_integers_over_a_wide_range_are_numeric(rng):
    assert sc.k_means(2, rng.integers(1000, size=(30, 6))).data.kind == "points"


@pytest.mark.parametrize("shape", [(9, 2, 40), (9, 3, 40)])
def test_multichannel_series_with_time_last_are_rejected(shape, rng):
    series = rng.normal(size=shape)
    with pytest.raises(ValueError, match=r"of 40 channels.*swapaxes"):
        sc.k_means(2, series, "dtw")
    assert sc.k_means(2, np.swapaxes(series, 1, 2), "dtw").data.max_length == 40
    assert sc.k_means(2, sc.Sequences(series, kind="series"), "dtw").data.channel_count == 40


SERIES = [[0.5, 1.5, 2.5, 3.5], [1.5, 2.5], [9.5, 8.5, 7.5]]
PADDED = np.array([row + [np.nan] * (4 - len(row)) for row in SERIES])


@pytest.mark.parametrize(
    "data",
    [
        PADDED,
        np.ma.masked_invalid(PADDED),
        list(np.ma.masked_equal(np.nan_to_num(PADDED, nan=-9999), -9999)),
        [np.array([row]) for row in SERIES],
        PADDED[:, None, :],
        dict(zip("pqr", SERIES, strict=True)),
        pd.Series(SERIES).explode().astype(float).groupby(level=0),
        pl.DataFrame({"signal": SERIES}),
        pl.LazyFrame({"signal": SERIES}),
        PADDED[:, :, None],
        PADDED.tolist(),
        pd.Series(list(map(pd.Series, SERIES))),
        pd.DataFrame({"signal": list(map(pd.Series, SERIES))}),
        pa.array(SERIES),
        pa.chunked_array([SERIES]),
        pa.table({"signal": SERIES}),
        pd.Series(SERIES, dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
    ],
)
def test_series_containers_of_other_libraries(data):
    assert (sc.pairwise(data, "dtw") == sc.pairwise(SERIES, "dtw")).all()
    assert sc.k_means(2, data).data.kind == "series"


def test_integers_beyond_float_precision_stay_distinct():
    rows = [[2**60 + 1], [2**60 + 2]]
    for data in (
        rows,
        sc.Sequences(rows),
        sc.Sequences(np.array(rows)),
        sc.Sequences(rows * 2)[2:],
    ):
        assert sc.pairwise(data, "levenshtein")[0, 1] == 1
    assert sc.Sequences(rows).to_lists() == rows


def test_weights_that_were_edited_count_in_the_next_call_only():
    data = sc.Sequences([[0.0], [1.0], [2.0], [9.0]])
    first = sc.k_means(1, data)
    data.weights[3] = 100
    assert sc.k_means(1, data).centroids == [[pytest.approx(903 / 103)]]
    assert (first.centroids, first.sizes.tolist()) == ([[3]], [4])


@pytest.mark.parametrize("index", [list("abcd"), [3, 1, 2, 0]])
def test_a_series_of_weights_or_labels_is_aligned_by_its_index(index):
    table = pd.DataFrame({"height": [0.5, 1.5, 7.5, 9.5], "width": 0.5}, index)
    weights, labels = pd.Series([1, 2, 3, 4], index), pd.Series([0, 0, 0, 1], index)
    for data in (table, sc.read_sequences(table)):
        assert sc.k_means(1, data, weights=weights[::-1]).data.weights.tolist() == [1, 2, 3, 4]
        assert (sc.silhouette(data, labels[::-1]) == sc.silhouette(data, labels.tolist())).all()
    with pytest.raises(ValueError, match="index of weights does not match"):
        sc.k_means(1, table, weights=weights.set_axis(list("wxyz")))


@pytest.mark.parametrize("new", [[[0.5, 1.5]], [[0.5, 1.5, 2.5, 3.5]]])
def test_new_points_need_the_same_columns(new, rng):
    points = rng.normal(size=(20, 3))
    with pytest.raises(ValueError, match="every clustered row has 3"):
        sc.k_means(2, points).predict(new)
    with pytest.raises(ValueError, match=r"init: .*every clustered row has 3"):
        sc.k_means(1, points, init=new)
    assert len(sc.k_means(2, points, "dtw").predict(new)) == 1


def test_mapping_and_groupby_keys_become_ids():
    mapping = dict(zip("pqr", SERIES, strict=True))
    table = pd.Series(mapping).explode().astype(float).rename_axis("id").reset_index(name="value")
    for data in (mapping, table.groupby("id")["value"], table.groupby("id")):
        rows = sc.k_means(2, data, "dtw", seed=0).data
        assert (rows.ids, rows.values.ravel().tolist()) == (list("pqr"), table["value"].tolist())


def test_masked_value_inside_a_row_is_rejected():
    table = np.ma.masked_equal([[1.1, 1.2, 1.3], [1.0, -9999, 1.2], [8.1, 8.3, 8.2]], -9999)
    for data in (table, list(table)):
        with pytest.raises(ValueError, match="row 1, position 1: None is a missing value"):
            sc.k_means(2, data, "dtw")


def test_predict_accepts_univariate_aeon_arrays(rng):
    series = rng.normal(size=(9, 1, 40))
    result = sc.k_means(2, series, "dtw", seed=0)
    assert result.predict(series).tolist() == result.labels.tolist()


def test_predict_rejects_one_series_as_a_column():
    result = sc.k_medoids(2, SERIES, "dtw", seed=0)
    column = np.array(SERIES[0])[:, None]
    for data in (column, pd.DataFrame(column, columns=["value"])):
        with pytest.raises(ValueError, match=r"one column.*\[series\]"):
            result.predict(data)
    assert result.predict([column]).tolist() == result.labels[:1].tolist()
    assert len(sc.k_means(2, column).predict(column)) == 4
