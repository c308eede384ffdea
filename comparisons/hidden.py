"""The search with hidden causes, beside GFCI and FCI: ``python -m comparisons.hidden [METHOD...]``."""

import contextlib
import io
import sys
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
# Without a limit on its sets, FCI can take many minutes on one graph.
FCI_DEPTH = 3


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


def gfci(data, **options):
    import andrey

    return np.asarray(andrey.gfci(data, **options).structure.to_pcalg())


def fci(data, test):
    from causallearn.search.ConstraintBased import FCI

    with contextlib.redirect_stdout(io.StringIO()):
        ends = FCI.fci(data, test, 0.01, FCI_DEPTH, show_progress=False)[0].graph.T
    return np.select([ends == 1, ends == -1, ends == 2], [Mark.HEAD, Mark.TAIL, Mark.CIRCLE])


METHODS = {
    "dagsdr": lambda data: np.asarray(discover(data, hidden=True, progress=False).marks),
    "GFCI": gfci,
    "FCI, Fisher's z": partial(fci, test="fisherz"),
    "FCI, this test": partial(fci, test=SDRCCCO),
}


def main(methods):
    """Run these methods, and keep the stored results of the others."""
    path = RESULTS / "hidden.csv"
    rows = pd.read_csv(path).query("method not in @methods").to_dict("records") if path.exists() else []
    for family, seed, method in product(FAMILIES | FRESH, SEEDS, methods):
        data, truth, ancestor = hide(family, 1000, 24, 3, seed)
        case = {"family": family, "seed": seed, "method": method}
        rows.append(case | scores(METHODS[method](data), truth, ancestor))
    frame = pd.DataFrame(rows)
    frame.to_csv(path, index=False)
    kinds = dict.fromkeys(FAMILIES, "nonlinear") | dict.fromkeys(FRESH, "not used in tuning")
    frame["data"] = frame.pop("family").map(kinds | {"linear": "linear Gaussian"})
    table = frame.drop(columns="seed").groupby(["data", "method"]).sum()
    wrong = table["wrong marks"] / (table["right marks"] + table["wrong marks"])
    publish("hidden", table.assign(**{"share wrong": wrong.map("{:.0%}".format)}))


if __name__ == "__main__":
    main(sys.argv[1:] or list(METHODS))
