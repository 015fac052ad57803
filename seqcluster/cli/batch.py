"""Choose k for every data file in a directory."""

import inspect
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seqcluster.common.atomic_write import check_output_path, write_text
from seqcluster.common.errors import InputMessage, InputWarning, warn_user
from seqcluster.common.formatting import escape_control_characters
from seqcluster.common.types import FilePath
from seqcluster.common.validation import resolve_seed
from seqcluster.compute.parallel import open_execution_context, run_tasks
from seqcluster.distances.base import DistFun
from seqcluster.distances.registry import to_distance
from seqcluster.evaluation.choose_k.choice import checked_settings, choose_k
from seqcluster.readers import DATA_SUFFIXES, read_sequences

type Paths = FilePath | Iterable[FilePath]

READER_OPTIONS = list(inspect.signature(read_sequences).parameters)[1:-1]
_CHOOSE_K_OPTIONS = list(inspect.signature(checked_settings).parameters)
_RESULT_LINE = re.compile(rb"[^\t]*\.[A-Za-z]\w*\t\d+\r?\n")


def process_all_datasets(
    directory: Paths = "datasets",
    output: FilePath | None = "best_k.txt",
    *,
    max_clusters: int | None = None,
    kmeans_iter: int = 5,
    dist_fun: DistFun = None,
    criterion: str = "auto",
    method: str = "k-means",
    linkage: str = "ward",
    seed: int | None = 0,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
    **reader_options: Any,
) -> dict[str, int]:
    """Choose k for each data file in a directory.

    A file that cannot be read or clustered is skipped with a warning.

    Parameters
    ----------
    directory : path or list of paths, default "datasets"
        A directory, or a list of files and directories. The search is not recursive.
    output : path or None, default "best_k.txt"
        Receives one line for each file, sorted: its name, a tab and k.
    max_clusters, kmeans_iter, dist_fun, criterion, method, linkage : optional
        As for `choose_k`. The default distance is chosen for each file.
    seed : int or None, default 0
        The seed for every file, so that the output is reproducible.
    workers, executor, progress : optional
        As for `k_means`. An executor's workers must see the files at the same absolute paths.
    **reader_options
        Options of `read_sequences`, for every file.

    Returns
    -------
    dict
        The k of each file, keyed by its name, or by its path if two files share a name.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     points = [f"{x + step / 10} {x}" for x in (0.5, 50.5) for step in range(15)]
    ...     _ = pathlib.Path(directory, "two.txt").write_text("\\n".join(points))
    ...     process_all_datasets(directory, None)
    {'two.txt': 2}
    """
    with open_execution_context("best k", workers, executor, progress):
        ks, failures = choose_k_per_file(
            directory,
            output,
            dist_fun,
            seed,
            max_clusters=max_clusters,
            kmeans_iter=kmeans_iter,
            criterion=criterion,
            method=method,
            linkage=linkage,
            **reader_options,
        )
    for failure in failures:
        warn_user(InputWarning(failure.problem, *failure.suggestions, location=failure.location))
    return ks


def choose_k_per_file(
    sources: Paths, output: FilePath | None, dist_fun: DistFun, seed: int | None, **options: Any
) -> tuple[dict[str, int], list[InputMessage]]:
    """Return the result of `process_all_datasets`, and the error of each file that failed."""
    reader_options = {name: options.pop(name) for name in READER_OPTIONS if name in options}
    # An invalid argument is one error, not a failure of every file.
    if unknown := options.keys() - _CHOOSE_K_OPTIONS:
        known = ", ".join([*_CHOOSE_K_OPTIONS, *READER_OPTIONS])
        raise TypeError(f"there is no option {min(unknown)!r}. The options include {known}.")
    options = {**checked_settings(**options), "seed": resolve_seed(seed)}
    distance = None if dist_fun is None else to_distance(dist_fun)
    if distance is not None and reader_options.get("kind") is None:
        reader_options["kind"] = "tokens" if distance.reads == "tokens" else "auto"
    files = _find_data_files(sources, output)
    if output is not None:
        check_output_path(output, files.values())
    # An executor's workers may have another working directory.
    tasks = [(path.absolute(), dist_fun, reader_options, options) for path in files.values()]
    # pandas and numba call `catch_warnings`, which can leave its filters installed if two threads
    # interleave. This outer block restores the caller's.
    with warnings.catch_warnings():
        threads = distance is None or distance.thread_safe
        outcomes = run_tasks(_process_file, tasks, stage="files", threads=threads)
    ks = {name: k for name, k in zip(files, outcomes, strict=True) if isinstance(k, int)}
    if output is not None:
        write_text(output, format_best_ks(ks), inputs=files.values())
    return ks, [outcome for outcome in outcomes if isinstance(outcome, InputMessage)]


def format_best_ks(ks: dict[str, int]) -> str:
    return "".join(f"{escape_control_characters(name)}\t{k}\n" for name, k in ks.items())


def _process_file(
    path: Path, dist_fun: DistFun, reader_options: dict[str, Any], options: dict[str, Any]
) -> int | InputMessage:
    """Return the file's k, or an error that names the file."""
    try:
        return choose_k(read_sequences(path, **reader_options), dist_fun, **options).k
    except InputMessage as error:
        failure = error
    except Exception as error:  # no error in one file may stop the others
        failure = InputMessage(" ".join(str(error).split()) or type(error).__name__)
    if path.name not in str(failure):
        parts = [escape_control_characters(str(path)), failure.location]
        failure.location = ", ".join(filter(None, parts))
    return failure


def _find_data_files(sources: Paths, output: FilePath | None) -> dict[str, Path]:
    """Return each file once, sorted and keyed by its name, or by its path if that is ambiguous."""
    if isinstance(sources, str | os.PathLike):
        if not Path(sources).expanduser().exists():
            raise FileNotFoundError(f"there is no directory {sources}. Name one with data files.")
        sources = [sources]
    roots = [Path(source).expanduser() for source in sources]
    paths: dict[str, Path] = {}
    for root in roots:
        for path in filter(_is_data_file, root.iterdir()) if root.is_dir() else [root]:
            if not _is_previous_output(path, output):
                paths.setdefault(os.path.abspath(path), path)
    if not paths:
        raise FileNotFoundError(
            f"there are no data files in {', '.join(map(str, roots)) or 'an empty list'}. "
            f"Their names must end in {', '.join(sorted(DATA_SUFFIXES))}."
        )
    counts = Counter(path.name for path in paths.values())
    files = {path.name if counts[path.name] == 1 else str(path): path for path in paths.values()}
    return dict(sorted(files.items()))


def _is_data_file(path: Path) -> bool:
    is_hidden = path.name.startswith((".", "~$"))  # "~$" marks Excel's lock files
    return path.name.lower().endswith(DATA_SUFFIXES) and not is_hidden and not path.is_dir()


def _is_previous_output(path: Path, output: FilePath | None) -> bool:
    """Check the content too: a data file named as the output must be rejected, not replaced."""
    target = None if output is None else os.path.realpath(os.path.expanduser(output))
    if not path.is_file() or (path.name != "best_k.txt" and os.path.realpath(path) != target):
        return False
    with path.open("rb") as file:
        return all(map(_RESULT_LINE.fullmatch, file))
