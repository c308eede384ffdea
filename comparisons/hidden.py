"""The search with hidden causes, beside GFCI and FCI: ``python -m comparisons.hidden``."""

import contextlib
import io
import signal
import zlib
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd

from dagsdr_plugin import SDRCCCO, discover
from dagsdr_plugin.graph.fci import apply_fci_rules, circles
from dagsdr_plugin.graph.graphs import Graph, Mark
from dagsdr_plugin.graph.separation import separated

from .common import RESULTS, publish
from .families import FAMILIES, FRESH, random_graph, standardised

SEEDS = range(4)
# Even with this limit on its sets, FCI can take minutes on a graph. One that it has not finished in
# so many seconds of CPU is left out for every method.
FCI_DEPTH, FCI_SECONDS = 3, 15


def true_pag(dag, seen):
    """Return the marks of the PAG of a DAG's ``seen`` nodes, and who is whose ancestor."""
    graph = Graph.from_marks(Mark.HEAD * dag + Mark.TAIL * dag.T)
    above = [graph.ancestors([node]) & set(seen) for node in seen]
    edges = [
        (i, j)
        for (i, a), (j, b) in combinations(enumerate(seen), 2)
        if not separated(graph, a, b, (above[i] | above[j]) - {a, b})
    ]
    pag = circles(len(seen), edges)
    apply_fci_rules(pag, lambda i, m, j: seen[m] not in above[i] | above[j])
    return pag.marks(), np.array([[a in own for own in above] for a in seen])


def hide(family, n, p, neighbours, seed):
    """Return a table without a sixth of its p columns, its PAG and its ancestry.

    For an even seed the hidden columns are any with two children or more. For an odd one each has
    two children and no parent. Every other pair of seeds has hubs.
    """
    rng = np.random.default_rng([seed, zlib.crc32(family.encode()), n, p, neighbours])
    dag, count = random_graph(p, neighbours, seed % 4 > 1, rng), p // 6
    hidden = sorted(rng.permutation(p).tolist(), key=lambda j: dag[j].sum() < 2)[:count]
    if seed % 2:
        hidden, dag[:count] = range(count), 0
        for j in hidden:
            dag[j, count + rng.choice(p - count, 2, replace=False)] = 1
    mechanism, data = (FAMILIES | FRESH)[family], np.empty((n, p))
    for j in range(p):
        parents = data[:, dag[:, j] == 1]
        data[:, j] = standardised(mechanism(rng, parents) if parents.size else rng.normal(size=n))
    seen = [j for j in rng.permutation(p).tolist() if j not in hidden]
    return data[:, seen], *true_pag(dag, seen)


def is_right(marks, ancestor):
    """A tail at b is right if b is an ancestor of the other end, and a head if it is none."""
    return np.where(marks == Mark.TAIL, ancestor.T, ~ancestor.T) & (marks > Mark.CIRCLE)


def scores(marks, truth, ancestor):
    drawn, right = marks > Mark.CIRCLE, is_right(marks, ancestor)
    return {
        "missed edges": ((truth > 0) & (marks == 0)).sum() // 2,
        "extra edges": ((truth == 0) & (marks > 0)).sum() // 2,
        "right marks": right.sum(),
        "wrong marks": (drawn & ~right).sum(),
        "as in the true PAG": (drawn & (marks == truth)).sum(),
    }


def calibration(marks):
    """Tabulate pairs of a confidence and whether it was borne out."""
    frame = pd.DataFrame(marks, columns=["stated", "right"]).astype(float)
    bins = pd.cut(frame.stated, [0, 0.7, 0.8, 0.9, 1]).rename("confidence")
    table = frame.groupby(bins, observed=True).mean().round(2)
    table.insert(0, "count", bins.value_counts().astype(str))
    return table.rename(index=lambda interval: f"{interval.left} to {interval.right}")


def gfci(data, **options):
    import andrey

    return np.asarray(andrey.gfci(data, **options).structure.to_pcalg())


def fci(data, test):
    from causallearn.search.ConstraintBased import FCI

    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, FCI_SECONDS)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            ends = FCI.fci(data, test, 0.01, FCI_DEPTH, show_progress=False)[0].graph.T
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return np.select([ends == 1, ends == -1, ends == 2], [Mark.HEAD, Mark.TAIL, Mark.CIRCLE])


METHODS = {
    "dagsdr": lambda data: np.asarray(discover(data, hidden=True, progress=False).marks),
    "GFCI": gfci,
    "FCI, Fisher's z": partial(fci, test="fisherz"),
    "FCI, this test": partial(fci, test=SDRCCCO),
}


def main():
    """Run the search, and those of the peers' runs that are not stored."""
    path = RESULTS / "hidden.csv"
    stored = pd.read_csv(path).to_dict("records") if path.exists() else []
    rows = {(row["family"], row["seed"], row["method"]): row for row in stored}
    for method, seed, family in product(METHODS, SEEDS, FAMILIES | FRESH):
        if method == "dagsdr" or (family, seed, method) not in rows:
            data, truth, ancestor = hide(family, 1000, 24, 3, seed)
            row = rows[family, seed, method] = {"family": family, "seed": seed, "method": method}
            with contextlib.suppress(TimeoutError):
                row |= scores(METHODS[method](data), truth, ancestor)
            pd.DataFrame(rows.values()).to_csv(path, index=False)
    graphs = pd.DataFrame(rows.values()).groupby(["family", "seed"])
    frame = graphs.filter(lambda graph: graph.notna().all(axis=None)).assign(graphs=1)
    kinds = dict.fromkeys(FAMILIES, "nonlinear") | dict.fromkeys(FRESH, "not used in tuning")
    frame["data"] = frame.pop("family").map(kinds | {"linear": "linear Gaussian"})
    table = frame.drop(columns="seed").groupby(["data", "method"]).sum().astype(int)
    wrong = table["wrong marks"] / (table["right marks"] + table["wrong marks"])
    publish("hidden", table.assign(**{"share wrong": wrong.map("{:.0%}".format)}))


def confidences():
    """Yield each edge's confidence, and whether all of its heads and tails are right."""
    for family, seed in product(FAMILIES | FRESH, SEEDS):
        data, _, ancestor = hide(family, 1000, 24, 3, seed)
        result = discover(pd.DataFrame(data), hidden=True, progress=False)
        marks = np.asarray(result.marks)
        wrong = (marks > Mark.CIRCLE) & ~is_right(marks, ancestor)
        for edge in result.edges.dropna(subset="confidence").itertuples():
            yield edge.confidence, not (wrong | wrong.T)[edge.source, edge.target]


if __name__ == "__main__":
    main()
    publish("hidden-confidence", calibration(confidences()))
