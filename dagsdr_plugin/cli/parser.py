"""The command's arguments. Nothing heavy is imported here, so that ``--help`` answers at once."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__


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
    for name, summary, fill in (
        ("discover", "learn a graph from a table, and print one edge a line", _discover),
        ("compare", "run the paper's Methods A to D on identical data", _compare),
        ("doctor", "check R, rpy2, reticulate, pcalg and kpcalg", None),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        if fill:
            fill(command)
            _shared(command)
    return parser


def _discover(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    arrow: dict[str, Any] = {"nargs": 2, "action": "append", "metavar": ("CAUSE", "EFFECT")}
    add("data", type=Path, metavar="FILE", help="a CSV, TSV or Parquet file")
    add("--out", type=Path, action="append", help="write a .csv, .dot, .graphml, .png or .svg")
    add("--alpha", type=float, help="an edge goes when a p-value is above this (0.01)")
    add("--max-depth", type=int, help="the largest conditioning set")
    add("--refine", action="store_true", help="find more arrows by a model of the noise")
    add("--bootstrap", type=int, metavar="N", help="resamples for each edge's stability")
    add("--forbidden", "--forbid", help="forbid an arrow; may be repeated", **arrow)
    add("--required", "--require", help="require an arrow; may be repeated", **arrow)
    add(
        "--tier",
        dest="tiers",
        nargs="+",
        action="append",
        metavar="COLUMN",
        help="a tier; repeat it, earliest first",
    )
    add("--procedure", choices=["adaptive", "paper"], help="the test's procedure (adaptive)")
    add("--dim", type=int, help="the paper's procedure: sufficient predictors (2)")
    add("--n-clusters", type=int, help="the paper's procedure: K-means clusters (n / 10)")
    add("--n-permutations", type=int, help="the paper's procedure: permutations (199)")
    add("--cache-path", type=Path, metavar="FILE", help="keep p-values here, and resume from them")
    add("--memory-mb", type=float, help="the bound on reused work, per process (512)")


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
        help="A B C D D-paper (these five), RCIT, discover, refine, C-hsic, kpc",
    )
    add("--engine", choices=["auto", "r", "python"], help="R where pcalg and kpcalg work (auto)")
    add("--alpha", type=float, help="the level of the scores (0.05)")
    add("--alpha-grid", nargs="*", type=float, help="levels of the ROC areas (0.001 0.01 0.05 0.2)")
    add("--data", type=Path, metavar="FILE", help="your own table, in place of a model")
    add(
        "--edges", type=Path, metavar="FILE", help="its reference DAG: a cause and an effect a line"
    )
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="stop and record a run that takes longer",
    )
    add("--out", type=Path, metavar="DIR", help="keep results here, and resume from them")


def _shared(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, help="seeds whatever is drawn at random (0)")
    add("--n-jobs", type=int, help="worker processes; -1 is all cores (1)")
    add("--quiet", dest="progress", action="store_false", help="show no progress bar")
    add = parser.add_argument_group("reading the table").add_argument
    columns: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    add("--categorical", help="columns of numbers that are unordered categories", **columns)
    add("--exclude", help="columns to leave out", **columns)
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, . or , if the file is ambiguous",
    )
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--encoding", help="the file's encoding (UTF-8)")
