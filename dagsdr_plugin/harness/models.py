"""The three models of the paper's section 6."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.special import expit

from ..arrays import Floats, Ints

MODELS = ("gaussian", "cos", "mixed")
BANK: tuple[Callable[[Floats], Floats], ...] = (np.cos, np.square, lambda x: 4 * expit(x))
# The mixed model draws between one interaction and one for every so many variables.
VARIABLES_PER_INTERACTION = 5
# Chains of squares can outgrow a double's digits, which would erase the noise. Such a draw of
# the mechanisms is thrown away.
LARGEST_VALUE = 1e12


def random_dag(p: int, neighbours: float, rng: np.random.Generator) -> Ints:
    """Return an upper-triangular adjacency matrix with so many expected neighbours a node."""
    return np.triu(rng.random((p, p)) < neighbours / (p - 1), 1).astype(int)


def simulate(
    model: str, n: int, p: int, neighbours: float = 2, seed: int = 0
) -> tuple[Floats, Ints]:
    """Draw data and its DAG from ``"gaussian"``, ``"cos"`` or ``"mixed"``, columns shuffled.

    Examples
    --------
    >>> data, dag = simulate("cos", n=100, p=5, seed=1)
    >>> data.shape, dag.shape
    ((100, 5), (5, 5))
    """
    if model not in MODELS:
        raise ValueError(f"model must be one of {', '.join(MODELS)}; got {model!r}")
    rng = np.random.default_rng([seed, MODELS.index(model), n, p, round(100 * neighbours)])
    dag = random_dag(p, neighbours, rng)
    if model == "mixed":
        data = _mixed(dag, n, rng)
    else:
        data = rng.normal(size=(n, p))
        for j in range(p):
            parents = data[:, dag[:, j] == 1]
            data[:, j] += (np.cos(parents) if model == "cos" else parents).sum(axis=1)
    order = rng.permutation(p)
    return np.ascontiguousarray(data[:, order]), dag[np.ix_(order, order)]


def _mixed(dag: Ints, n: int, rng: np.random.Generator) -> Floats:
    p = len(dag)
    parents = [np.flatnonzero(column) for column in dag.T]
    places = [(j, a, b) for j in range(p) for a, b in combinations(parents[j], 2)]
    for _ in range(1000):
        data = rng.normal(size=(n, p)) * np.sqrt(rng.uniform(0.5, 2, p))
        count = rng.integers(1, max(p // VARIABLES_PER_INTERACTION, 1) + 1)
        chosen = [places[k] for k in rng.permutation(len(places))[:count]]
        for j in range(p):
            for a in parents[j]:
                data[:, j] += BANK[rng.integers(len(BANK))](data[:, a])
            for _, a, b in (place for place in chosen if place[0] == j):
                data[:, j] += rng.random() * BANK[rng.integers(len(BANK))](data[:, a] * data[:, b])
            if np.abs(data[:, j]).max() > LARGEST_VALUE:
                break
        else:
            return data
    raise ValueError("the mixed model overflows on a graph this dense; use fewer neighbours")
