"""`process_all_datasets`."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import seqcluster as sc
from seqcluster.cli.batch import choose_k_per_file

DATA = Path(__file__).parents[2] / "data"
EXPECTED_KS = {"one_cloud.txt": 1, "sequences_str.csv": 3, "three_blobs.txt": 3}
EXPECTED_TEXT = "one_cloud.txt\t1\nsequences_str.csv\t3\nthree_blobs.txt\t3\n"


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    directory = Path("datasets")
    directory.mkdir()
    for name in ("points/three_blobs.txt", "points/one_cloud.txt", "sequences_str.csv"):
        shutil.copy(DATA / name, directory)
    return directory


def test_output_has_one_sorted_line_per_data_file(datasets):
    for name in ("README.md", ".hidden.csv", "~$open.xlsx"):
        (datasets / name).write_text("not data")
    (datasets / "directory.csv").mkdir()
    assert sc.process_all_datasets() == EXPECTED_KS
    assert Path("best_k.txt").read_text() == EXPECTED_TEXT


def test_invalid_file_is_reported_and_skipped(datasets):
    (datasets / "empty.csv").write_text("")
    with pytest.warns(UserWarning, match="empty.csv"):
        assert sc.process_all_datasets() == EXPECTED_KS
    ks, failures = choose_k_per_file([datasets, "missing.csv"], "best_k.txt", None, 0)
    failures = list(map(str, failures))
    assert ks == EXPECTED_KS
    assert ["empty.csv" in failures[0], "missing.csv" in failures[1]] == [True, True]
    assert "\n" not in "".join(failures)
    assert Path("best_k.txt").read_text() == EXPECTED_TEXT


def test_previous_output_is_not_read(datasets):
    for name in ("best_k.txt", "ks.txt", "ks.txt"):
        assert sc.process_all_datasets(datasets, datasets / name) == EXPECTED_KS
    assert sc.process_all_datasets(datasets.iterdir(), datasets / "ks.txt") == EXPECTED_KS


def test_data_file_is_not_overwritten(datasets):
    with pytest.raises(ValueError, match="would replace the input"):
        sc.process_all_datasets(datasets, datasets / "one_cloud.txt")
    assert (datasets / "one_cloud.txt").read_text() == (DATA / "points/one_cloud.txt").read_text()


def test_files_are_deduplicated_by_path(datasets):
    shutil.copy(datasets / "three_blobs.txt", "one_cloud.txt")
    same_name = datasets / "one_cloud.txt"
    assert sc.process_all_datasets(["one_cloud.txt", same_name, same_name.absolute()], None) == {
        str(same_name): 1,
        "one_cloud.txt": 3,
    }
    assert not Path("best_k.txt").exists()


def test_options_are_passed_to_reader_and_choose_k(datasets):
    Path("joined.txt").write_text("1-2-3-4\n7-8-9-9\n5-6-5-6\n" * 9)
    options = {"dist_fun": "levenshtein", "split": "-", "header": False}
    assert sc.process_all_datasets("joined.txt", **options) == {"joined.txt": 3}
    assert sc.process_all_datasets(criterion="silhouette", max_clusters=2) == dict.fromkeys(
        EXPECTED_KS, 2
    )


def test_files_are_submitted_to_executor(datasets):
    class CountingExecutor(ThreadPoolExecutor):
        task_count = 0

        def submit(self, *task):
            self.task_count += 1
            return super().submit(*task)

    with CountingExecutor(2) as executor:
        assert sc.process_all_datasets(executor=executor) == EXPECTED_KS
    assert executor.task_count == len(EXPECTED_KS)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"directory": "nowhere"}, FileNotFoundError, "no directory nowhere"),
        ({"directory": "."}, FileNotFoundError, "no data files"),
        ({"output": "nowhere/k.txt"}, FileNotFoundError, "no directory"),
        ({"criterion": "gap"}, ValueError, "criterion must be"),
        ({"dist_fun": "cosine"}, ValueError, "no distance"),
        ({"seperator": ";"}, TypeError, "no option 'seperator'"),
    ],
)
def test_invalid_argument_raises_once(datasets, arguments, error, message):
    with pytest.raises(error, match=message):
        sc.process_all_datasets(**arguments)
