"""Step 2: its reference, its level, what each block is for, and the strength."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from comparisons import discrete
from comparisons.ablation import NEEDS, reduced, with_blocks
from comparisons.scenarios import ALTERNATIVES, NULLS
from dagsdr_plugin import SDRCCCO, ci_test
from dagsdr_plugin.independence.blocks import KINDS, ccco_outcome
from tests.independence import plain_null as plain

ALL_NULLS = NULLS["reference"] | NULLS["hard"] | NULLS["fresh"]
MODELS = ALL_NULLS | ALTERNATIVES["reference"] | ALTERNATIVES["hard"]


@pytest.mark.parametrize(
    "name",
    [
        "no conditioning set", "linear fork", "shared spread", "ridge", "rare events",
        "sparse counts", "rare categories", "12 categories", "slopes by category", "oscillating",
        "sign flip", "hidden volatility", "counts", "binary", "categories", "cosine", "spread",
    ],
)  # fmt: skip
def test_matches_the_plain_formulas(rng, name):
    for n in (60, 700):
        parts = reduced(*MODELS[name](rng, n))
        assert ccco_outcome(*parts).pvalue == pytest.approx(plain.pvalue(*parts), rel=1e-6, abs=0)


def test_sums_over_groups_match_the_plain_formulas(rng):
    groups = np.sort(rng.integers(25, size=600))
    for name in ("shared spread", "counts", "categories"):
        parts = reduced(*MODELS[name](rng, 600))
        found = ccco_outcome(*parts, np.bincount(groups).cumsum()).pvalue
        assert found == pytest.approx(plain.pvalue(*parts, groups), rel=1e-6, abs=0)


def test_pooled_level_in_the_tail(rng):
    """Every pair among many unrelated columns is a test, and their reductions are shared."""
    pvalues = []
    for name in ("no conditioning set", "cosine fork", "shared spread", "counts", "skewed noise"):
        state = rng.integers(2**32)
        sides = [reduced(*ALL_NULLS[name](_SameSet(state, k), 200)) for k in range(70)]
        pvalues += [ccco_outcome(x, y, s).pvalue for x, _, s in sides for _, y, _ in sides]
    rates = (np.array(pvalues)[:, None] < [0.05, 0.01, 0.001]).mean(axis=0)
    assert (rates > [0.03, 0.004, 0.0001]).all()
    assert (rates < [0.06, 0.014, 0.002]).all()


class _SameSet:
    """A generator whose first draw, a model's conditioning set, is set by ``state`` alone."""

    def __init__(self, state, noise):
        self.waiting = [np.random.default_rng(state)]
        self.noise = np.random.default_rng([state, noise, 1])

    def __getattr__(self, name):
        return getattr(self.waiting.pop() if self.waiting else self.noise, name)


@pytest.mark.parametrize("kind", KINDS)
def test_each_block_has_an_alternative_that_needs_it(rng, kind):
    others = [block for name, block in KINDS.items() if name != kind]
    sets = [reduced(*NEEDS[kind](rng, 500)) for _ in range(40)]
    whole = np.array([ccco_outcome(*parts).pvalue for parts in sets])
    with with_blocks(others):
        rest = np.array([ccco_outcome(*parts).pvalue for parts in sets])
    assert np.median(whole) < 0.01
    assert np.median(rest / whole) > 1.3


def test_every_alternative_has_its_block():
    assert NEEDS.keys() == KINDS.keys()


def test_rare_coincidences_count_as_in_fishers_test():
    table = np.array([[950, 40], [4, 6]])
    x, y = np.divmod(np.arange(4).repeat(table.ravel()), 2)
    assert 0.2 < ci_test(x, y).pvalue / stats.fisher_exact(table).pvalue < 5


@pytest.mark.parametrize("shared", [0, 1])
def test_rare_events_that_meet_once_or_never_are_no_evidence(rng, shared):
    z, rows = rng.normal(size=400), np.arange(400)
    x, y = 1.0 * (rows < 8), 1.0 * ((8 - shared <= rows) & (rows < 16))
    assert min(ci_test(x, y).pvalue, ci_test(x, y, z).pvalue) > 0.05


def test_the_variance_of_a_few_events_does_not_collapse(rng):
    z = rng.normal(size=200)
    events = [discrete.event(rng, z - 4) for _ in range(160)]
    tester = SDRCCCO(np.c_[z, np.transpose([event for event in events if event.sum() > 1])])
    pairs = combinations(range(1, tester.table.n_columns), 2)
    pvalues = np.array([tester(i, j, [0]) for i, j in pairs])
    assert (pvalues < 0.01).mean() < 0.01
    assert (pvalues < 0.001).mean() < 0.0012


def test_has_power_for_a_rare_exposure_given_normal_columns():
    name = "rare exposure, 2 normal columns"
    ours, theirs = discrete.pvalues(name, discrete.MODELS[name][1], 60, 0, 60)
    assert (ours < 0.01).mean() > (theirs < 0.01).mean() - 0.2


@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
@pytest.mark.parametrize("correlation", [0, 0.3, -0.8])
def test_strength_is_the_partial_correlation(rng, procedure, correlation):
    z, u, v = rng.normal(size=(3, 600))
    v = correlation * u + np.sqrt(1 - correlation**2) * v
    found = ci_test(z + u, 2 * z + v, z, procedure=procedure).strength
    assert found == pytest.approx(abs(np.corrcoef(u, v)[0, 1]), abs=0.05)


@pytest.mark.parametrize("effect", [lambda x, v: x**2 + v, lambda x, v: np.exp(x) * v])
def test_strength_sees_curves_and_spread_and_does_not_grow(rng, effect):
    x, v = rng.normal(size=(2, 40_000))
    short, long = (ci_test(x[:n], effect(x, v)[:n]).strength for n in (1000, 40_000))
    assert short > 0.4
    assert long == pytest.approx(short, abs=0.05)


@pytest.mark.parametrize("given", [False, True])
def test_strength_of_categories_is_cramers_v(rng, given):
    x, other, z = rng.integers(4, size=(3, 5000))
    y = np.where(rng.random(5000) < 0.4, x, other)
    found = ci_test(x, y, z if given else None, categorical=["x", "y"]).strength
    table = stats.contingency.crosstab(x, y).count
    assert found == pytest.approx(stats.contingency.association(table), abs=0.02)


@pytest.mark.filterwarnings("ignore:these columns")
@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
def test_status_says_why_nothing_was_tested(rng, procedure):
    a, b, y = rng.normal(size=(3, 200))
    for x, status in ((0 * a, "constant"), (a + b, "determined"), (a + b + y, "tested")):
        result = ci_test(x, y, np.c_[a, b], procedure=procedure)
        assert (result.status, result.strength > 0) == (status, status == "tested")
