"""The subcommands and their flags."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction
from typing import NoReturn

from seqcluster.cli import commands
from seqcluster.cli.output import print_message
from seqcluster.clustering.hierarchical import LINKAGES
from seqcluster.clustering.initialization import INITIALIZERS
from seqcluster.clustering.registry import METHODS
from seqcluster.common.version import __version__
from seqcluster.distances.base import DISTANCES
from seqcluster.readers.options import MISSING_POLICIES

_SCALE_HELP = "z-normalize rows, or standardize columns or channels"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print_message(f"{message}. See {self.prog} --help.")
        sys.exit(2)


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="seqcluster", description="Cluster sequences of tokens or numbers.")
    parser.add_argument("--version", action="version", version=f"seqcluster {__version__}")
    subcommands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, run, add_flags in [
        ("cluster", commands.run_cluster, _add_cluster_flags),
        (
            "inspect",
            commands.run_inspect,
            lambda command: command.add_argument("file", metavar="FILE"),
        ),
        ("compare", commands.run_compare, _add_compare_flags),
        ("best-k", commands.run_best_k, _add_best_k_flags),
        ("predict", commands.run_predict, _add_predict_flags),
    ]:
        command = subcommands.add_parser(name, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        add_flags(command)
        _add_reader_flags(command)
        if name != "best-k":
            _add_long_format_flags(command)
        if name != "inspect":
            command.add_argument("--layout", type=int, metavar="N", help="a candidate from inspect")
            _add_execution_flags(command)
    return parser


def _add_cluster_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("file", metavar="FILE")
    add("-k", type=int, metavar="N", help="the number of clusters (default: choose it)")
    add("--method", choices=METHODS, default="k-means")
    add("--init", choices=INITIALIZERS, help="how k-means starts, with -k")
    add("--linkage", choices=LINKAGES, help="for --method hierarchical (default: ward)")
    add("--transition-costs", action="store_true", help="derive optimal-matching costs from data")
    add("--scale", choices=commands.SCALINGS, help=_SCALE_HELP)
    add("--all", action="store_true", help="print every row, in full")
    add("--out", metavar="CSV", help="write each row's id, cluster and distance")
    add("--centers", metavar="CSV_OR_FASTA", help="write each cluster's center")
    add("--report", metavar="HTML", help="write a report with figures")
    add("--save", metavar="JSON", help="save the result, for predict")
    add("--include-attributes", action="store_true", default=None, help="save unclustered columns")
    add("--no-rows", action="store_true", default=None, help="save only what predict needs")
    _add_choose_k_flags(command)


def _add_compare_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("file", metavar="FILE")
    add("-k", type=int, metavar="N", help="the number of clusters (default: choose it for each)")
    add("--distance", action="append", metavar="NAME", help="repeatable (default: all suitable)")
    add("--scale", choices=commands.SCALINGS, help=_SCALE_HELP)
    add("--out", metavar="CSV", help="write each row's cluster under each distance, and certainty")
    add("--figure", metavar="PNG_PDF_OR_SVG", help="write the figure")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")


def _add_best_k_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("paths", nargs="*", default=["datasets"], metavar="DIR_OR_FILE", help="default: datasets")
    add("--out", metavar="TXT", default="best_k.txt", help="default: best_k.txt")
    _add_choose_k_flags(command)


def _add_predict_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL", help="a file from cluster --save")
    add("file", metavar="FILE")
    add("--out", metavar="CSV", help="write the table here rather than print it")


def _add_choose_k_flags(command: ArgumentParser) -> None:
    add = command.add_argument_group("clustering").add_argument
    names = ", ".join([*sorted(DISTANCES), "precomputed"])
    add("--distance", metavar="NAME", help=f"{names}; settings follow a colon: dtw:window=5")
    add("--criterion", metavar="NAME", help="how k is chosen (default: auto)")
    add("--max-clusters", type=int, metavar="N", help="the largest k to try")
    add("--kmeans-iter", type=int, metavar="N", help="restarts for each k")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")


def _add_reader_flags(command: ArgumentParser) -> None:
    group = command.add_argument_group("reading", "Omitted options are inferred from the file.")
    add = group.add_argument
    add("--kind", choices=["tokens", "numbers", "points", "series"])
    add("--header", action=BooleanOptionalAction, help="whether there is a row of column names")
    add("--columns", action="append", help="a column, family (item) or range (jan:dec); repeatable")
    add("--id-column", metavar="COLUMN")
    add("--no-id-column", dest="id_column", action="store_false", default=None)
    add("--weight-column", metavar="COLUMN", help="how many cases each row stands for")
    add("--survey-weights", action="store_true", default=None, help="a row is one respondent")
    add("--channels", action="append", metavar="FAMILY", help="once for each channel")
    add("--transpose", action=BooleanOptionalAction, help="whether each column is a sequence")
    add("--states", action="append", metavar="VALUE[=LABEL]", help="once for each, in order")
    add("--skip-rows", type=int, metavar="N", help="skip the first N lines")
    add("--skip-line", action="append", type=int, metavar="N", help="skip line N; repeatable")
    add("--sep", type=lambda text: text.replace(r"\t", "\t"), help=r"between cells; \t is a tab")
    add("--split", metavar="TEXT", help="between items that share a cell")
    add("--missing", choices=MISSING_POLICIES, help="how to treat missing values inside a row")
    add("--na-values", action="append", metavar="TEXT", help="a missing-value marker; repeatable")
    add("--no-na-values", dest="na_values", action="store_const", const=[], help="NA is a value")
    add("--fold-case", action="store_true", default=None, help="merge tokens that differ in case")
    add("--decimal", metavar="MARK", help="a period or a comma")
    add("--encoding", help="if not UTF-8")
    add("--sheet", help="of a workbook")


def _add_long_format_flags(command: ArgumentParser) -> None:
    group = command.add_argument_group("long tables", "For files with one event per row.")
    add = group.add_argument
    add("--case", action="append", metavar="COLUMN", help="which sequence a row belongs to")
    add("--event", action="append", metavar="COLUMN", help="once for each channel")
    add("--time", action="append", metavar="COLUMN", help="once for each part, as year and month")
    add("--end", metavar="COLUMN", help="the last time of each spell")
    add("--duration", metavar="COLUMN", help="the length of each spell")
    add("--step", type=_parse_interval, help="of a regular grid: 1, 15min, hour, day, month ...")
    add("--period", type=_parse_interval, help="split each case by day, week ...")
    add("--lifecycle", metavar="STAGE", help="the stage of the XES events to read, or all")
    add("--day-first", action=BooleanOptionalAction, help="whether 01/02/2024 is in February")
    add("--time-format", metavar="FORMAT", help="as for strptime")


def _add_execution_flags(command: ArgumentParser) -> None:
    add = command.add_argument_group("execution").add_argument
    add("--workers", type=int, metavar="N", help="threads (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    add("--progress", action=BooleanOptionalAction, help="default: when stderr is a terminal")


def _parse_interval(text: str) -> int | float | str:
    """Return a number, or the text of a duration such as "15min"."""
    if text.isdecimal():
        return int(text)
    return float(text) if text.replace(".", "", 1).isdecimal() else text
