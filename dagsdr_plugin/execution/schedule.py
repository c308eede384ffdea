"""The order of the search's tests, and their batches."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..data.table import Columns
from ..graph.graphs import Pair
from ..independence.result import Verdict
from ..independence.tester import Question, Tester
from ..progress import progress_bar

# A batch is about this many tests times rows: under a second's work, and little to lose to a kill.
BATCH_ROWS = 2_000_000
# Each worker gets at least this many batches of a depth, so that none waits long for the others.
BATCHES_PER_WORKER = 8
# The tests on one set share their regressions, so they are parted only into runs of this length.
RUN = 1024

# A pair, and the conditioning sets to try on it.
Job = tuple[Pair, Iterable[Columns]]
# ask(jobs, stop, label) yields tests and their verdicts, in an order of its own. A pair gets no
# further test after a p-value above `stop`.
Ask = Callable[[Iterable[Job], float, str], Iterable[tuple[Pair, Columns, Verdict]]]
# Runs of tests, each on one conditioning set.
Batch = list[list[Question]]
# spread(stop, batches) yields each batch's answers, in order.
Spread = Callable[[float, Iterator[Batch]], Iterable[Iterable[Verdict | None]]]


def answer(tester: Tester, batch: Batch, stop: float) -> Iterator[Verdict | None]:
    """Yield a verdict for each test of a batch; None once its pair has been separated."""
    separated = set()
    for run in batch:
        scope = tester.memo.offshoot()
        for question in run:
            verdict, ends, given = None, question[:2], question[2]
            if ends not in separated:
                # The empty set has many runs, and each needs the same columns.
                verdict = tester.judge(question, scope if given else None)
                if verdict.pvalue > stop:
                    separated.add(ends)
            yield verdict


@dataclass(frozen=True)
class Schedule:
    """The search's ``Ask``. Every p-value ends up in ``tester``, and so in its cache file.

    Tests go set by set, so a regression is fitted once, by one worker, and then dropped. Workers
    may run ahead, but only what a single process would have computed counts.
    """

    tester: Tester
    progress: bool
    workers: int
    spread: Spread

    def __call__(
        self, jobs: Iterable[Job], stop: float, label: str
    ) -> Iterator[tuple[Pair, Columns, Verdict]]:
        tester, by_set = self.tester, defaultdict(list)
        for edge, sets in jobs:
            for given in sets:
                by_set[given].append(edge)
        total = sum(map(len, by_set.values()))
        size = min(total // (BATCHES_PER_WORKER * self.workers), BATCH_ROWS // tester.table.n_rows)
        alone = [(j,) for j in range(tester.table.n_columns)]
        # Pairs with a p-value above `stop`: as far as batches are sent, and as they are read.
        closed: set[Pair] = set()
        separated: set[Pair] = set()
        sent: deque[tuple[list[tuple[Pair, Question]], int]] = deque()

        def unknown(
            given: Columns, edges: list[Pair], tests: list[tuple[Pair, Question]]
        ) -> Iterator[Question]:
            for edge in edges:
                if edge not in closed:
                    question = alone[edge[0]], alone[edge[1]], given
                    tests.append((edge, question))
                    if question not in tester.verdicts:
                        yield question
                    elif tester.verdicts[question].pvalue > stop:
                        closed.add(edge)

        def batches() -> Iterator[Batch]:
            for runs in _batched(by_set, size):
                tests: list[tuple[Pair, Question]] = []
                sent.append((tests, sum(len(edges) for _, edges in runs)))
                yield [list(unknown(given, edges, tests)) for given, edges in runs]

        with progress_bar(None, total, label, self.progress) as bar:
            for answers in map(iter, self.spread(stop, batches())):
                tests, count = sent.popleft()
                for edge, question in tests:
                    known = tester.verdicts.get(question)
                    verdict = next(answers) if known is None else known
                    if verdict is not None and edge not in separated:
                        if known is None:
                            tester.record(question, verdict)
                        if verdict.pvalue > stop:
                            separated.add(edge)
                            closed.add(edge)
                        yield edge, question[2], verdict
                bar.update(count)


def _batched(
    by_set: dict[Columns, list[Pair]], size: int
) -> Iterator[list[tuple[Columns, list[Pair]]]]:
    """Yield runs of pairs on one set, until they hold ``size`` tests."""
    runs, count = [], 0
    for given, edges in by_set.items():
        for start in range(0, len(edges), RUN):
            runs.append((given, edges[start : start + RUN]))
            if (count := count + len(runs[-1][1])) >= size:
                yield runs
                runs, count = [], 0
    if runs:
        yield runs
