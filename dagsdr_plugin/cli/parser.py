"""The command's arguments. Nothing heavy is imported here, so that ``--help`` answers at once."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__

COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
TABLE_HELP = "a CSV, TSV, Parquet, Excel, Stata or SPSS file"


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and passes on only the options that were given."""

    def __init__(self, **options: Any) -> None:
        super().__init__(argument_default=argparse.SUPPRESS, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def build_parser() -> Parser:
    parser = Parser(prog="dagsdr", description="Nonparametric causal discovery.")
    parser.add_argument("--version", action="version", version=f"dagsdr {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, sections in (
        (
            "discover",
            "learn a graph from a table, and print one edge a line",
            (_discover, _output, _knowledge, _rows, _reading, _test, _running),
        ),
        (
            "check",
            "test a drawn graph against a table",
            (_check, _reading, _test, _running),
        ),
        ("show", "put a question to a saved result, or export it", (_show, _output)),
        (
            "compare",
            "run the paper's Methods A to D on identical data",
            (_compare, _reading, _running),
        ),
        ("doctor", "check R, rpy2, reticulate, pcalg and kpcalg", ()),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        for fill in sections:
            fill(command)
    return parser


def _discover(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="FILE", help=TABLE_HELP)
    add("--alpha", type=float, help="an edge goes when a p-value is above this (0.01)")
    add("--method", choices=["order", "pc"], help="the search; pc is the paper's (order)")
    add("--hidden", action="store_true", help="allow for hidden common causes, and give a PAG")
    add(
        "--refine",
        action=argparse.BooleanOptionalAction,
        help="draw the arrows that a model of the noise supports (on for order, off for pc)",
    )
    add("--max-depth", type=int, metavar="N", help="the largest conditioning set")
    add("--bootstrap", type=int, metavar="N", help="resamples for each edge's stability")
    add("--keep", help="columns to search although they look like identifiers", **COLUMNS)


def _output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "--out",
        type=Path,
        action="append",
        metavar="FILE",
        help="write the whole result (.json), a report (.html), a picture (.pdf, .svg, .png) or "
        "the edges (.csv, .dot, .graphml, .dagitty, Tetrad's .txt); may be repeated",
    )
    add("--focus", help="print and draw only the surroundings of these columns", **COLUMNS)


def _knowledge(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what is known").add_argument
    arrow: dict[str, Any] = {"nargs": 2, "action": "append", "metavar": ("CAUSE", "EFFECT")}
    add("--forbidden", "--forbid", help="forbid an arrow; may be repeated", **arrow)
    add("--required", "--require", help="require an arrow; may be repeated", **arrow)
    tier: dict[str, Any] = COLUMNS | {"action": "append"}
    add("--tiers", "--tier", help="one tier; repeat it, earliest first", **tier)
    add("--knowledge", type=Path, metavar="FILE", help="a knowledge file in Tetrad's format")


def _rows(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("experiments, time series and repeated measures").add_argument
    add("--context", help="columns that name each row's experiment, site or batch", **COLUMNS)
    add(
        "--targets",
        nargs="+",
        action="append",
        metavar=("CONDITION", "COLUMN"),
        help="a condition, then the columns that it acts on; may be repeated",
    )
    add("--lags", type=int, metavar="N", help="the longest lag; 0 says that rows are independent")
    add("--time", metavar="COLUMN", help="each row's time (the order of the rows)")
    _groups(add)


def _groups(add: Any) -> None:
    add("--groups", metavar="COLUMN", help="each row's person, school or site")


def _check(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="FILE", help=TABLE_HELP)
    add(
        "graph",
        type=Path,
        metavar="GRAPH",
        help="a DOT, dagitty, Tetrad or GraphML file, a CSV of edges, or a saved result",
    )
    add("--alpha", type=float, help="the level of the check (0.05)")
    _groups(add)
    add(
        "--out",
        type=Path,
        action="append",
        metavar="FILE",
        help="write the tests (.csv), a report (.html) or a picture (.pdf, .svg, .png)",
    )
    add("--focus", help="draw only the surroundings of these columns", **COLUMNS)


def _show(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="FILE", help="what --out FILE.json wrote")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--to-dag", action="store_true", help="one DAG of the class, in place of the graph")
    add(
        "--adjustment-set",
        nargs=2,
        metavar=("CAUSE", "EFFECT"),
        help="print the columns to adjust for, one a line",
    )
    add("--score", type=Path, metavar="GRAPH", help="print the scores against a reference graph")
    add("--plot-edge", nargs=2, metavar=("A", "B"), help="draw this pair's curve, into --out")
    parser.add_argument("--lag", type=int, help="the cause's lag, for the pair of a time series")


def _compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", nargs="+", help="gaussian, cos or mixed (cos)")
    add("--n", nargs="+", type=int, help="rows (200; with --data, all)")
    add("--p", nargs="+", type=int, help="columns (10)")
    add("--neighbours", nargs="+", type=float, help="expected neighbours of a node (2)")
    add("--repeats", type=int, help="data sets for each combination (10)")
    add(
        "--methods",
        nargs="+",
        help="A B C D D-paper (these five), RCIT, order, pc, pc-refined, C-hsic, kpc",
    )
    add("--engine", choices=["auto", "r", "python"], help="R where pcalg and kpcalg work (auto)")
    add("--alpha", type=float, help="the level of the scores (0.05)")
    add("--alpha-grid", nargs="*", type=float, help="levels of the ROC areas (0.001 0.01 0.05 0.2)")
    add("--data", type=Path, metavar="FILE", help="your own table, in place of a model")
    add("--edges", type=Path, metavar="FILE", help="its reference graph")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="stop and record a run that takes longer",
    )
    add("--out", type=Path, metavar="DIR", help="keep results here, and resume from them")


def _reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the table").add_argument
    add("--categorical", help="columns of numbers that are unordered categories", **COLUMNS)
    add("--exclude", help="columns to leave out", **COLUMNS)
    add("--missing", nargs="+", action="extend", metavar="MARK", help="marks of a missing value")
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, . or , if the file is ambiguous",
    )
    add("--day-first", dest="dayfirst", action="store_true", help="01/02 is 1 February")
    add("--month-first", dest="dayfirst", action="store_false", help="01/02 is January 2")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="the file's encoding (UTF-8)")


def _test(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the test").add_argument
    count: dict[str, Any] = {"type": int, "metavar": "N"}
    add("--procedure", choices=["adaptive", "paper"], help="the test's procedure (adaptive)")
    add("--dim", help="the paper's procedure: sufficient predictors (2)", **count)
    add("--n-clusters", help="the paper's procedure: K-means clusters (n / 10)", **count)
    add("--n-permutations", help="the paper's procedure: permutations (199)", **count)
    add("--cache-path", type=Path, metavar="FILE", help="keep p-values here, and resume from them")
    add("--memory-mb", type=float, metavar="MB", help="the bound on reused work, a process (512)")


def _running(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("running").add_argument
    add("--seed", type=int, metavar="N", help="seeds whatever is drawn at random (0)")
    add("--n-jobs", type=int, metavar="N", help="worker processes; -1 is all cores (1)")
    add("--quiet", dest="progress", action="store_false", help="show no progress bar")
