import numpy as np
import pandas as pd
import pytest

from comparisons.graph_models import MODELS
from dagsdr_plugin import discover
from dagsdr_plugin.graph.scores import score

PAIRS = {
    "additive": lambda x, rng: np.cos(2 * x) + 0.6 * rng.normal(size=len(x)),
    "spread": lambda x, rng: x + np.exp(0.7 * x) * rng.normal(size=len(x)),
    "heavy tails": lambda x, rng: x + rng.standard_t(2, len(x)),
    "transformed": lambda x, rng: np.exp(np.cos(2 * x) + 0.6 * rng.normal(size=len(x))),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_directs_a_single_edge(rng, kind):
    x = rng.normal(size=600)
    result = discover(pd.DataFrame({"y": PAIRS[kind](x, rng), "x": x}), refine=True)
    assert str(result) == "x --> y"
    assert result.edges.basis[0] == "noise model"
    assert result.edges.evidence[0] > 10
    assert "noise model" in result.plot().axes[0].get_legend().get_texts()[0].get_text()


def test_leaves_a_linear_gaussian_chain_undirected(rng):
    data = rng.normal(size=(500, 5)).cumsum(axis=1)
    assert str(discover(data, refine=True)) == "X1 --- X2\nX2 --- X3\nX3 --- X4\nX4 --- X5"


def test_keeps_pcs_answer_where_the_model_fails(rng):
    # Two bands that cross: neither variable is a location-scale function of the other.
    t, flip = rng.uniform(-1, 2, 1500), rng.choice([-1, 1], 1500, p=[0.3, 0.7])
    frame = pd.DataFrame(
        {"x": t, "y": flip * t + np.cos(3 * t) * (flip > 0) + 0.1 * rng.normal(size=1500)}
    )
    assert str(discover(frame, refine=True)) == "x --- y"


def test_categories_keep_pcs_edges_and_gaps_and_rounding_are_handled(rng):
    group, (u, v) = rng.integers(3, size=800), rng.normal(size=(2, 800))
    x = (group == 1) + u
    frame = pd.DataFrame({"g": np.array(list("abc"))[group], "x": x, "y": x**2 + v}).round(1)
    result = discover(frame.mask(rng.random(frame.shape) < 0.05), refine=True)
    assert str(result) == "g --- x\nx --> y"


@pytest.mark.parametrize(
    "name", ["cosine, 2 neighbours", "linear Gaussian, random slopes", "spread only"]
)
def test_gains_where_the_model_holds_and_does_no_harm_elsewhere(name):
    draw, target = MODELS[name]
    totals = np.zeros((2, 2))
    for seed in range(3):
        data, dag = draw(200, 50, 500 + seed)
        for refine in (False, True):
            scores = score(discover(data, refine=refine).adjacency, dag)
            totals[int(refine)] += scores["dag_shd"], scores["reversed"]
    assert totals[1, 0] <= target * totals[0, 0]
    assert totals[1, 1] <= totals[0, 1] + 2 * 3
