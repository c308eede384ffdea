import numpy as np
import pandas as pd
import pytest
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from dagsdr_plugin import SDRCCCO
from dagsdr_plugin.harness.methods import from_causal_learn


def run(frame, **options):
    graph = pc(frame.to_numpy(), 0.01, SDRCCCO, show_progress=False, **options)
    return from_causal_learn(graph.G.graph)


@pytest.mark.parametrize(
    "options", [{"uc_rule": 0}, {"uc_rule": 1}, {"uc_rule": 2}, {"stable": False}]
)
def test_pc(collider, collider_arrows, options):
    assert (run(collider, **options) == collider_arrows).all()


def test_background_knowledge(collider):
    knowledge = BackgroundKnowledge().add_required_by_node(GraphNode("X2"), GraphNode("X1"))
    assert run(collider[["c", "d"]], background_knowledge=knowledge).tolist() == [[0, 0], [1, 0]]


def test_fci(collider, collider_arrows):
    graph, _ = fci(collider.to_numpy(), SDRCCCO, 0.01, show_progress=False)
    assert ((graph.graph.T == 1) == collider_arrows).all()


def test_cdnod_finds_the_mechanism_that_changes(collider):
    domain = np.arange(400)[:, None] % 3
    data = collider.to_numpy() + np.c_[np.zeros((400, 3)), 2 * (domain == 1)]
    marks = cdnod(data, domain, 0.01, SDRCCCO, show_progress=False).G.graph
    assert np.flatnonzero(marks[-1]).tolist() == [3]


def test_options_pass_through_and_a_misspelt_one_is_an_error(collider):
    graph = pc(
        collider.to_numpy(), indep_test=SDRCCCO, procedure="paper", dim=1, show_progress=False
    )
    assert graph.test.test(0, 3, [2]).dims == (1, 1)
    with pytest.raises(TypeError, match="'procedur'"):
        run(collider, procedur="paper")


def test_sachs(real_tables):
    data = pd.read_csv(real_tables / "sachs.tsv", sep="\t")[:853]
    edges = pd.read_csv(real_tables / "sachs_edges.tsv", sep="\t")
    marks = pc(data.to_numpy(), 0.05, SDRCCCO, show_progress=False).G.graph
    found = {frozenset(data.columns[ends]) for ends in np.argwhere(marks)}
    reference = set(map(frozenset, edges.to_numpy()))
    assert len(found & reference) >= 8
    assert len(found - reference) <= 2


def test_the_hosts_correction_by_fisher_z_is_refused(collider):
    with pytest.raises(ValueError, match=r"mvpc=True.*Fisher-z"):
        run(collider, mvpc=True)
    with pytest.raises(ValueError, match="mvcdnod=True"):
        cdnod(collider.to_numpy(), np.arange(400)[:, None] % 2, 0.01, SDRCCCO, mvcdnod=True)


@pytest.mark.parametrize("search", [pc, fci])
def test_a_level_that_no_permutation_reaches_is_refused(collider, search):
    arguments = (0.001, SDRCCCO) if search is pc else (SDRCCCO, 0.001)
    with pytest.raises(ValueError, match="n_permutations"):
        search(collider.to_numpy(), *arguments, procedure="paper")


def test_the_cache_is_whole_after_the_hosts_way_of_saving(collider, tmp_path):
    test = SDRCCCO(collider, cache_path=tmp_path / "cache.json")
    test(0, 1)
    test.save_to_local_cache()
    assert len(SDRCCCO(collider, cache_path=tmp_path / "cache.json").verdicts) == 1
