"""Tables as people have them, each through ci_test and through causal-learn's pc."""

import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc

from dagsdr_plugin import SDRCCCO, ci_test
from dagsdr_plugin.data.table import Table


def chain(rng, n=500):
    """x - z - y, before any column is disguised."""
    z, u, v = rng.normal(size=(3, n))
    return pd.DataFrame({"x": z + u, "z": z, "y": z + v})


def assert_chain(frame, **options):
    assert ci_test(frame.x, frame.y, **options).pvalue < 1e-4
    assert ci_test(frame.x, frame.y, frame.z).pvalue > 0.01
    marks = pc(frame.to_numpy(), 0.01, SDRCCCO, show_progress=False).G.graph
    assert (marks != 0).tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def levels(values):
    return np.digitize(values, [-1, 0, 1])


KINDS = {
    "binary": lambda v: v > 0,
    "count": lambda v: np.floor(np.exp(v)).astype(int),
    "ordered": lambda v: pd.Categorical(levels(v), ordered=True),
    "unordered": lambda v: pd.Categorical(np.array(["d", "a", "c", "b"])[levels(v)]),
    "text": lambda v: np.array(["low", "top", "mid", "odd"])[levels(v)],
    "nullable": lambda v: pd.array(levels(v), dtype="Int64"),
    "nullable boolean": lambda v: pd.array(v > 0, dtype="boolean"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("role", ["x", "z", "xzy"])
def test_each_kind_of_column_in_each_role(rng, kind, role):
    z, u, v = rng.normal(size=(3, 700))
    frame = pd.DataFrame({"x": 0.0, "z": KINDS[kind](z) if "z" in role else z, "y": 0.0})
    effect = pd.Series(z).groupby(frame.z, observed=True).transform("mean").to_numpy()
    for name, noise in (("x", u), ("y", v)):
        frame[name] = KINDS[kind](effect + noise) if name in role else effect + noise
    assert_chain(frame)


@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
def test_category_names_and_codes_change_nothing(rng, procedure):
    frame = chain(rng, 200)
    codes = levels(frame.z)
    named = np.array(["w", "b", "k", "a"])[codes]
    expected = ci_test(frame.x, frame.y, named, procedure=procedure).pvalue
    assert ci_test(frame.x, frame.y, codes, categorical="z", procedure=procedure).pvalue == expected
    array = np.c_[frame.x, frame.y, (codes * 7) % 5]
    assert SDRCCCO(array, categorical=[2], procedure=procedure)(0, 1, [2]) == expected


def test_row_order_does_not_matter_for_categories(rng):
    frame = chain(rng).map(lambda v: f"level {round(3 * v)}")
    expected = SDRCCCO(frame)("x", "y", ["z"])
    assert SDRCCCO(frame[::-1])("x", "y", ["z"]) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.int16, object])
def test_array_types_give_the_float_answer(rng, dtype):
    data = (10 * chain(rng).to_numpy()).round()
    data[:, 0] = data[:, 0] > 0
    other = data.astype(dtype)
    other[:, 0] = (data[:, 0] > 0).tolist()
    assert SDRCCCO(other)(0, 2, [1]) == SDRCCCO(data)(0, 2, [1])
    assert_chain(pd.DataFrame(other, columns=["x", "z", "y"]))


def test_each_test_uses_the_rows_complete_in_its_columns(rng):
    frame = chain(rng).astype("Float64").mask(rng.random((500, 3)) < 0.1)
    assert_chain(frame)
    for columns in (["x", "y"], ["x", "y", "z"]):
        complete = frame[columns].dropna()
        result = SDRCCCO(frame).test("x", "y", columns[2:])
        assert result.n == len(complete) == result.rows.sum()
        assert result.pvalue == pytest.approx(SDRCCCO(complete)("x", "y", columns[2:]), rel=1e-9)


def test_too_few_complete_rows_names_the_columns(rng):
    frame = chain(rng)
    frame.loc[:250, "x"] = frame.loc[255:, "y"] = np.nan
    with pytest.raises(ValueError, match=r"too few rows: 4 .* 'x', 'y'"):
        ci_test(frame.x, frame.y)


@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
def test_a_constant_is_independent_of_everything(rng, procedure):
    frame = chain(rng, 100).assign(k=0.1)
    tester = SDRCCCO(frame, procedure=procedure)
    assert tester("k", "x") == tester("k", "x", ["z"]) == 1
    assert tester("x", "z", ["k"]) < 0.01
    among_used = ci_test(np.r_[np.ones(50), frame.x[50:]], frame.y.where(frame.index < 50))
    assert among_used.pvalue == 1
    assert not pc(frame.to_numpy(), 0.01, SDRCCCO, show_progress=False).G.graph[3].any()


AWKWARD = {
    "huge outlier": lambda v: v.mask(v.index == 0, 1e15),
    "absurd outlier": lambda v: v.mask(v.index == 0, -1e300),
    "tiny": lambda v: v * 1e-12,
    "huge": lambda v: v * 1e150,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("change", AWKWARD)
@pytest.mark.parametrize("columns", ["x", "z", "xzy"])
def test_awkward_values(rng, change, columns):
    frame = chain(rng)
    assert_chain(frame.assign(**{name: AWKWARD[change](frame[name]) for name in columns}))


def test_heavy_ties_and_a_single_odd_value(rng):
    frame = chain(rng, 1500)
    assert_chain(frame.assign(x=frame.x.clip(lower=1.2)))
    odd = (frame.index == 7) * 1.0
    assert ci_test(odd, frame.x).pvalue > 0.05
    assert ci_test(frame.x, frame.y, np.c_[odd, frame.z]).pvalue > 0.01


def test_copies_give_one_warning_that_names_them(rng):
    frame = chain(rng)
    frame = frame.assign(twin=frame.z, scaled=3 - 1.8 * frame.z)
    with pytest.warns(UserWarning, match="'z', 'twin', 'scaled'") as caught:
        tester = SDRCCCO(frame)
        assert tester("x", "y", ["z", "twin"]) > 0.01
        assert tester("z", "twin") < 1e-20
    assert len(caught) == 1
    with pytest.warns(UserWarning, match="1, 3, 4") as caught:
        pc(frame.to_numpy(), 0.01, SDRCCCO, show_progress=False)
    assert len(caught) == 1


EXACT = {
    "sum": lambda z: 0.1 * z[0] - z[1] + 1e3,
    "product": lambda z: z[0] * z[1],
    "sine": lambda z: np.sin(2 * z[0]),
    "exponential": lambda z: np.exp(3 * z[0]),
    "kink": lambda z: np.abs(z[0]),
    "threshold": lambda z: z[0] > 0.2,
}


@pytest.mark.filterwarnings("ignore:these columns")
@pytest.mark.parametrize("n", [200, 1000])
@pytest.mark.parametrize("function", EXACT)
def test_a_variable_that_the_set_determines_gives_one(rng, function, n):
    z = rng.normal(size=(2, n))
    x = EXACT[function](z)
    assert ci_test(x, x + rng.normal(size=n), z.T).pvalue == 1


def test_faint_noise_is_still_tested(rng):
    z, u, v = rng.normal(size=(3, 300))
    assert ci_test(np.cos(z) + z**2 + 1e-3 * u, u + v, z).pvalue < 1e-6


def test_bad_input_is_named(rng):
    frame = chain(rng, 50)
    tester = SDRCCCO(frame)
    mistakes = {
        "'y' has an infinite": lambda: SDRCCCO(frame.assign(y=np.inf)),
        "too few rows: 5": lambda: ci_test(frame.x[:5], frame.y[:5]),
        "x has 50, y has 49": lambda: ci_test(frame.x, frame.y[1:]),
        "index 3 is out of range": lambda: tester(0, 3),
        "index -1 is out of range": lambda: tester(0, 1, [-1]),
        "'x' is in more than one": lambda: tester(0, 1, [0, 2]),
        "named 'w'": lambda: tester("x", "w"),
        "categorical: there is no column 'w'": lambda: SDRCCCO(frame, categorical=["w"]),
        "'x' holds numbers but also the text 'n.d.'": lambda: ci_test(
            ["n.d.", *frame.x[1:]], frame.y
        ),
        "300 categories": lambda: ci_test([f"id{k}" for k in range(300)], np.arange(300) % 7),
        "procedure must be": lambda: SDRCCCO(frame, procedure="Paper"),
        "dim is an option of": lambda: SDRCCCO(frame, dim=1),
        "dim must be": lambda: SDRCCCO(frame, procedure="paper", dim=0),
        "rows and columns": lambda: SDRCCCO(frame.x.to_numpy()),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(ValueError, match=message):
            mistake()


def test_a_marked_column_has_plain_numbers_as_labels():
    table = Table.from_data(pd.DataFrame({"site": [1, 2, 2], "dose": [0.5, 1, 1]}), [0, 1])
    assert repr(table.labels) == "[[2, 1], [1.0, 0.5]]"
