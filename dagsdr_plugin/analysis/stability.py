"""The search again on resamples, which give each edge its stability."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..data.limits import MIN_ROWS
from ..execution.pool import pooled
from ..execution.runner import running
from ..graph.graphs import Graph
from ..independence.options import Options
from ..independence.tester import Tester
from ..progress import progress_bar
from .design import Design
from .searching import Search

# A resample has as many distinct units as a bootstrap sample would, 1 - 1/e, and no repeats, which
# a test would take for dependence.
RESAMPLE_SHARE = 0.632


@dataclass(frozen=True)
class Resampling:
    """What a worker needs to search any resample."""

    design: Design
    search: Search
    options: Options
    memory_mb: float

    def check(self) -> None:
        """Refuse a table whose resamples could be too short to search."""
        sizes = np.sort(np.bincount(self.design.units))
        if (rows := sizes[: round(RESAMPLE_SHARE * len(sizes))].sum()) < MIN_ROWS:
            raise ValueError(
                f"bootstrap: a resample can have {rows} rows, where a test needs {MIN_ROWS}"
            )

    def graphs(self, count: int, n_jobs: int | None, client: Any, progress: bool) -> list[Graph]:
        """Return the graph of each of ``count`` resamples. A worker takes a whole one at a time."""
        # Workers need the searched table, but not the user's.
        variables = self.design.variables
        light = replace(variables, table=variables.table.select([]))
        shared = replace(self, design=replace(self.design, variables=light))
        with pooled(shared, n_jobs, client) as pool:
            found = pool.map(_search_resample, range(count))
            return list(progress_bar(found, count, "Resamples", progress))


def _search_resample(shared: Resampling, number: int) -> Graph:
    design, options = shared.design, shared.options
    table, count = design.variables.searched, design.units.max() + 1
    rng = np.random.default_rng([options.seed, number])
    taken = rng.permutation(count) < round(RESAMPLE_SHARE * count)
    part = table.select(range(table.n_columns), taken[design.units])
    tester = Tester(part, memory_mb=shared.memory_mb, **asdict(options))
    with running(tester) as ask:
        resampled = replace(design, variables=replace(design.variables, searched=part))
        return shared.search(resampled, ask).graph
