import numpy as np
import pytest

from dagsdr_plugin.graph.scores import roc_area, score
from dagsdr_plugin.harness.models import MODELS, simulate


def test_scores_of_a_worked_example(collider_arrows):
    # a -> c is right, b -> c is reversed, c -> d is missed, and a --- d is extra.
    estimate = np.array([[0, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0]])
    scores = score(estimate, collider_arrows, [collider_arrows])
    assert [scores[name] for name in ("shd", "missed", "extra", "reversed")] == [3, 1, 1, 1]
    assert scores["precision"] == scores["recall"] == pytest.approx(2 / 3)
    assert scores["skeleton_auc"] == pytest.approx((2 / 3 + 2 / 3) / 2)
    assert scores["cpdag_auc"] == pytest.approx((1 / 3 + 6 / 9) / 2)
    assert scores["skeleton_roc_area"] == 1


def test_roc_area():
    assert roc_area([(0.5, 1.0), (0.0, 0.5)]) == 0.875


@pytest.mark.parametrize("model", MODELS)
def test_models_are_seeded_shuffled_and_as_dense_as_asked(model):
    data, dag = simulate(model, 50, 60, 4, seed=1)
    assert (data == simulate(model, 50, 60, 4, seed=1)[0]).all()
    assert (data != simulate(model, 50, 60, 4, seed=2)[0]).all()
    assert np.triu(dag).any()
    assert np.tril(dag).any()
    assert 2 * dag.sum() / 60 == pytest.approx(4, abs=1)


@pytest.mark.parametrize(("model", "link"), [("gaussian", np.positive), ("cos", np.cos)])
def test_the_dag_returned_made_the_data(model, link):
    data, dag = simulate(model, 5000, 8, 3)
    np.testing.assert_allclose(np.cov((data - link(data) @ dag).T), np.eye(8), atol=0.08)
