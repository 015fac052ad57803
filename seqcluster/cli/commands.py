"""The subcommands. Their docstrings are their help texts."""

import os
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import replace
from inspect import signature
from typing import Any

lazy from distributed import Client

from seqcluster.cli.batch import READER_OPTIONS, choose_k_per_file, format_best_ks
from seqcluster.cli.output import (
    check_centers_format,
    format_flags,
    print_message,
    write_centers,
    write_row_table,
)
from seqcluster.cli.precompile import precompile_in_background
from seqcluster.clustering.registry import METHODS
from seqcluster.clustering.serialization.loading import load
from seqcluster.common.atomic_write import check_output_path
from seqcluster.compute.parallel import open_execution_context
from seqcluster.compute.progress import ProgressMode
from seqcluster.data.metadata import SourceMetadata
from seqcluster.data.sequences import Sequences
from seqcluster.distances.registry import to_distance
from seqcluster.evaluation.choose_k.choice import choose_k
from seqcluster.evaluation.compare.comparison import compare
from seqcluster.preprocessing.scaling import standardize, z_normalize
from seqcluster.readers import inspect_table, read_like
from seqcluster.readers.options import EVENT_OPTIONS
from seqcluster.reporting.inspection import format_inspection
from seqcluster.reporting.text import LINE_WIDTH, format_clustering
lazy from seqcluster.plots.comparison import save_comparison
lazy from seqcluster.reporting.report import write_report

SCALINGS = frozendict(rows=z_normalize, columns=standardize)

_PRINTED_ROWS_PER_CLUSTER = 3
_CHOOSE_K_FLAGS = ["criterion", "max_clusters", "kmeans_iter"]


def run_cluster(args: Namespace) -> None:
    """Cluster the sequences in a file, and print the clusters."""
    _check_outputs([args.out, args.centers, args.report, args.save], [args.file])
    _check_cluster_flags(args)
    name = args.distance or ("optimal-matching" if args.transition_costs else None)
    distance: Any = name if name in (None, "precomputed") else to_distance(name)
    if args.transition_costs:
        if getattr(distance, "name", None) != "optimal-matching":
            raise ValueError(f"--transition-costs needs --distance optimal-matching; got {name}.")
        distance = replace(distance, substitution="transitions")
    data = _read_file(args, "points" if name == "precomputed" else getattr(distance, "reads", None))
    if args.centers:
        check_centers_format(args.centers, data)

    with _open_context(args), precompile_in_background(data.kind):
        if args.k is None:
            options = _get_options(args, [*_CHOOSE_K_FLAGS, "method", "linkage", "seed"])
            outcome: Any = choose_k(data, distance, **options)
            result, reason = outcome.best, textwrap.fill(outcome.reason, LINE_WIDTH) + "\n\n"
        else:
            function = METHODS[args.method].function
            seed = ["seed"] if "seed" in signature(function).parameters else []
            options = _get_options(args, ["init", "linkage", *seed])
            outcome = result = function(args.k, data, distance, **options)
            reason = ""
        if args.out:
            columns = {"cluster": result.labels, "distance": result.distances}
            write_row_table(args.out, data, columns)
        if args.centers:
            write_centers(args.centers, result)
        if args.save:
            include_attributes, include_rows = bool(args.include_attributes), not args.no_rows
            result.save(args.save, include_attributes=include_attributes, include_rows=include_rows)
        if args.report:
            write_report(outcome, args.report)
    max_rows = None if args.all else _PRINTED_ROWS_PER_CLUSTER
    print(f"{data!r}\n\n{reason}{format_clustering(result, max_rows, hint='add --all')}")


def run_inspect(args: Namespace) -> None:
    """List the ways in which a file can be read."""
    options = _get_reader_options(args, [*READER_OPTIONS, *EVENT_OPTIONS])
    print(format_inspection(inspect_table(args.file, **options), format_flags))


def run_compare(args: Namespace) -> None:
    """Cluster a file under several distances, and show how the results differ."""
    _check_outputs([args.out, args.figure], [args.file])
    if args.figure and not args.figure.lower().endswith((".png", ".pdf", ".svg")):
        raise ValueError(f"--figure must name a .png, .pdf or .svg file; got {args.figure}.")
    data = _read_file(args, to_distance(args.distance[0]).reads if args.distance else None)
    with _open_context(args):
        comparison = compare(data, args.k, args.distance, seed=args.seed)
    if args.out:
        labels = dict(zip(comparison.clusterings, comparison.labels, strict=True))
        write_row_table(args.out, data, {**labels, "certainty": comparison.certainties})
    if args.figure:
        save_comparison(comparison, args.figure)
    print(f"{data!r}\n\n{comparison}")


def run_best_k(args: Namespace) -> int:
    """Choose the number of clusters for every data file in a directory."""
    options = _get_options(args, _CHOOSE_K_FLAGS) | _get_reader_options(args, READER_OPTIONS)
    with _open_context(args):
        ks, failures = choose_k_per_file(args.paths, args.out, args.distance, args.seed, **options)
    print(format_best_ks(ks), end="")
    for failure in failures:
        print_message(failure)
    return 1 if failures else 0


def run_predict(args: Namespace) -> None:
    """Assign the sequences in a file to the clusters of a saved result."""
    _check_outputs([args.out], [args.file, args.model])
    model = load(args.model)
    template = model.pipeline.template
    data = _read_file(args, "tokens" if template.kind == "tokens" else "numbers", template.source)
    with _open_context(args):
        labels, distances = model.assign(data)
    write_row_table(args.out or sys.stdout, data, {"cluster": labels, "distance": distances})
    print(repr(data), file=sys.stdout if args.out else sys.stderr)


def _get_options(args: Namespace, names: list[str]) -> dict[str, Any]:
    """Return the flags in `names` that were set. A repeatable flag passed once is a scalar."""
    return {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name in names
        if (value := vars(args).get(name)) is not None
    }


def _check_cluster_flags(args: Namespace) -> None:
    def reject_flags(names: list[str], condition: str) -> None:
        for name in _get_options(args, names):
            raise ValueError(f"--{name.replace('_', '-')} does not apply {condition}.")

    if args.k is None:
        reject_flags(["init"], "without -k")
    else:
        reject_flags(_CHOOSE_K_FLAGS, "with -k")
    unused = [name for name in ("init", "linkage") if name not in METHODS[args.method].settings]
    reject_flags(unused, f"to --method {args.method}")
    if args.distance == "precomputed":
        reject_flags(["scale"], "to a matrix of distances")
    if not args.save:
        reject_flags(["include_attributes", "no_rows"], "without --save")
    if args.no_rows:
        reject_flags(["include_attributes"], "with --no-rows")


def _check_outputs(paths: list[str | None], inputs: list[str]) -> None:
    outputs = [path for path in paths if path is not None]
    for path in outputs:
        check_output_path(path, map(os.path.expanduser, inputs))
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise ValueError(f"two outputs have the same name: {', '.join(outputs)}.")


def _read_file(
    args: Namespace, kind: str | None, source: SourceMetadata | None = None
) -> Sequences:
    """Read FILE and apply --scale. The reader flags override `kind` and `source`."""
    scale = vars(args).get("scale")
    options = _get_reader_options(args, [*READER_OPTIONS, *EVENT_OPTIONS])
    data = read_like(args.file, source, **{"kind": "numbers" if scale else kind, **options})
    return SCALINGS[scale](data) if scale else data


def _get_reader_options(args: Namespace, names: list[str]) -> dict[str, Any]:
    options = _get_options(args, names)
    if args.states:
        pairs = (state.partition("=") for state in args.states)
        options["states"] = {value: label or value for value, _, label in pairs}
    if args.skip_line:
        options["skip_rows"] = [*range(1, (args.skip_rows or 0) + 1), *args.skip_line]
    return options


@contextmanager
def _open_context(args: Namespace) -> Iterator[None]:
    progress: ProgressMode = "always" if args.progress else args.progress is None
    with (
        _create_dask_client(args.scheduler) if args.scheduler else nullcontext() as client,
        open_execution_context("seqcluster", args.workers, client, progress),
    ):
        yield


def _create_dask_client(address: str) -> Any:
    try:
        return Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise ImportError('--scheduler needs Dask: pip install "dask[distributed]".') from None
