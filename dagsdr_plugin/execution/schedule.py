"""The order of a search's tests, and their batches."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..data.table import Columns
from ..graph.graphs import Pair
from ..independence.questions import Question
from ..independence.result import Status, Verdict
from ..independence.tester import Tester
from ..progress import progress_bar
from .pool import Pool

# A batch is about this many tests times rows: under a second's work, and little to lose to a kill.
BATCH_ROWS = 2_000_000
# Each worker gets at least this many batches of a round, so that none waits long for the others.
BATCHES_PER_WORKER = 8
# The tests on one set share their regressions, so they are parted only into runs of this length.
RUN = 1024

# A pair, and the conditioning sets to try on it.
Job = tuple[Pair, Iterable[Columns]]
Answer = tuple[Pair, Columns, Verdict]
# ask(jobs, stop, label) yields tests and their verdicts, in an order of its own. A pair gets no
# further test after one that `settles` it. One call's answers must be read before the next call.
Ask = Callable[[Iterable[Job], float, str], Iterable[Answer]]
# A conditioning set, and the pairs to test on it.
Run = tuple[Columns, list[Pair]]
# What a worker gets: the p-value that settles a pair, and the questions of some runs.
Batch = tuple[float, list[list[Question]]]


def settles(verdict: Verdict, stop: float) -> bool:
    """Tell whether a real test gave a p-value above ``stop``."""
    return verdict.pvalue > stop and verdict.status is Status.TESTED


@dataclass(frozen=True)
class Schedule:
    """The search's ``Ask``. Every verdict ends up in ``tester``, and so in its cache file.

    Tests go set by set, so a regression is fitted once, by one worker, and then dropped. Workers
    may run ahead, but only what a single process would have computed counts.
    """

    tester: Tester
    pool: Pool
    progress: bool = False

    def __call__(self, jobs: Iterable[Job], stop: float, label: str) -> Iterator[Answer]:
        by_set = defaultdict(list)
        for edge, sets in jobs:
            for given in sets:
                by_set[given].append(edge)
        total = sum(map(len, by_set.values()))
        share = total // (BATCHES_PER_WORKER * self.pool.workers)
        batches = _batched(by_set, min(share, BATCH_ROWS // self.tester.table.n_rows))
        state = _Round(self.tester, stop)
        work = _answer_all if self.pool.remote else _answer
        with progress_bar(None, total, label, self.progress) as bar:
            for verdicts in self.pool.map(work, map(state.send, batches)):
                bar.update(state.sizes.popleft())
                yield from state.receive(iter(verdicts))


class _Round:
    """One call of a schedule: the batches on their way, and the pairs that need no more tests."""

    def __init__(self, tester: Tester, stop: float) -> None:
        self.tester, self.stop = tester, stop
        self.alone: list[Columns] = [(j,) for j in range(tester.table.n_columns)]
        # Sending runs ahead of receiving, and may learn from the cache that a pair is done.
        self.unsent: set[Pair] = set()
        self.settled: set[Pair] = set()
        # For each batch on its way: its tests, with their verdicts where those were known.
        self.sent: deque[list[tuple[Pair, Columns, Question, Verdict | None]]] = deque()
        self.sizes: deque[int] = deque()

    def send(self, runs: list[Run]) -> Batch:
        """Return the questions that still need an answer."""
        tests, unknown = [], []
        for given, edges in runs:
            questions, ordered = [], tuple(sorted(given))
            for edge in edges:
                if edge in self.unsent:
                    continue
                question = self.alone[min(edge)], self.alone[max(edge)], ordered
                known = self.tester.verdicts.get(question)
                tests.append((edge, given, question, known))
                if known is None:
                    questions.append(question)
                elif settles(known, self.stop):
                    self.unsent.add(edge)
            unknown.append(questions)
        self.sent.append(tests)
        self.sizes.append(sum(len(edges) for _, edges in runs))
        return self.stop, unknown

    def receive(self, verdicts: Iterator[Verdict | None]) -> Iterator[Answer]:
        """Record and yield the oldest batch's answers, less those on pairs already settled."""
        for edge, given, question, known in self.sent.popleft():
            verdict = next(verdicts) if known is None else known
            if verdict is None or edge in self.settled:
                continue
            if known is None:
                self.tester.record(question, verdict)
            if settles(verdict, self.stop):
                self.settled.add(edge)
                self.unsent.add(edge)
            yield edge, given, verdict


def _answer(tester: Tester, batch: Batch) -> Iterator[Verdict | None]:
    """Yield a verdict for each question of a batch; None once its pair is settled."""
    (stop, runs), settled = batch, set()
    for run in runs:
        scope = tester.memo.offshoot()
        for question in run:
            verdict, ends, given = None, question[:2], question[2]
            if ends not in settled:
                # The empty set has many runs, and each needs the same columns.
                verdict = tester.judge(question, scope if given else None)
                if settles(verdict, stop):
                    settled.add(ends)
            yield verdict


def _answer_all(tester: Tester, batch: Batch) -> list[Verdict | None]:
    return list(_answer(tester, batch))


def _batched(by_set: dict[Columns, list[Pair]], size: int) -> Iterator[list[Run]]:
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
