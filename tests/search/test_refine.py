import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import discover
from dagsdr_plugin.graph.scores import score
from dagsdr_plugin.harness.models import simulate

PAIRS = {
    "additive": lambda x, rng: np.cos(2 * x) + 0.6 * rng.normal(size=len(x)),
    "spread": lambda x, rng: x + np.exp(0.7 * x) * rng.normal(size=len(x)),
    "heavy tails": lambda x, rng: x + rng.standard_t(2, len(x)),
    "transformed": lambda x, rng: np.exp(np.cos(2 * x) + 0.6 * rng.normal(size=len(x))),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_directs_a_single_edge(rng, kind):
    x = rng.normal(size=2000)
    result = discover(pd.DataFrame({"y": PAIRS[kind](x, rng), "x": x}))
    assert str(result) == "x --> y"
    assert result.edges.basis[0] == "noise model"
    assert result.edges.evidence[0] > 10
    assert result.edges.confidence[0] > 0.8


def test_leaves_a_linear_gaussian_chain_undirected(rng):
    data = rng.normal(size=(500, 5)).cumsum(axis=1)
    assert str(discover(data)) == "X1 --- X2\nX2 --- X3\nX3 --- X4\nX4 --- X5"


def test_is_less_sure_where_the_model_fails(rng):
    # Two bands that cross: neither variable is a location-scale function of the other.
    t, flip = rng.uniform(-1, 2, 1500), rng.choice([-1, 1], 1500, p=[0.3, 0.7])
    frame = pd.DataFrame(
        {"x": t, "y": flip * t + np.cos(3 * t) * (flip > 0) + 0.1 * rng.normal(size=1500)}
    )
    fitting = frame.assign(y=np.cos(3 * t) + 0.5 * rng.normal(size=1500))
    assert (
        discover(frame).edges.confidence.fillna(0)[0] < 0.95 < discover(fitting).edges.confidence[0]
    )


def test_categories_gaps_and_rounding_are_handled(rng):
    group, (u, v) = rng.integers(3, size=800), rng.normal(size=(2, 800))
    x = (group == 1) + u
    frame = pd.DataFrame({"g": np.array(list("abc"))[group], "x": x, "y": x**2 + v}).round(2)
    lines = str(discover(frame.mask(rng.random(frame.shape) < 0.05))).splitlines()
    assert lines[0] in ("g --- x", "g --> x")
    assert lines[1:] == ["x --> y"]


@pytest.mark.parametrize("method", ["order", "pc"])
def test_refinement_directs_what_colliders_leave_open(method):
    data, dag = simulate("cos", 400, 25, 2, 500)
    plain, refined = (discover(data, method=method, refine=refine) for refine in (False, True))
    assert "noise model" not in set(plain.edges.basis)
    assert (refined.edges.basis == "noise model").sum() >= 4
    before, after = (score(result.adjacency, dag) for result in (plain, refined))
    assert after["dag_shd"] <= before["dag_shd"] - 4
    assert after["reversed"] <= before["reversed"]
    assert (after["missed"], after["extra"]) == (before["missed"], before["extra"])
