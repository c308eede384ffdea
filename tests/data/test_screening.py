from itertools import product

import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import ci_test, discover
from dagsdr_plugin.data.screening import screen
from dagsdr_plugin.data.table import Table


def left_out(keep=(), **columns):
    table = Table.from_data(pd.DataFrame(columns))
    return {table.names[j]: why for j, why in screen(table, keep)[0].items()}


def test_different_binary_and_ordinal_columns_are_all_kept(rng):
    female, level = rng.random(5000) < 0.5, rng.integers(0, 3, 5000)
    nearly = female.copy()
    nearly[female.argmax()] = False
    dummies = {f"is{k}": level == k for k in range(3)}
    pregnant = female & (rng.random(5000) < 0.2)
    assert not left_out(female=female, pregnant=pregnant, nearly=nearly, level=level, **dummies)


COPIES = {
    "other units": lambda v: 3 - 1.8 * v,
    "rounded in other units": lambda v: (2.54 * v).round(2),
    "rounded coarsely": lambda v: v.round(1),
    "a rounded logarithm": lambda v: np.log(v + 9).round(3),
    "single precision": lambda v: v.astype(np.float32),
    "with gaps": lambda v: np.where(np.arange(len(v)) % 5, v, np.nan),
}


@pytest.mark.parametrize("n", [60, 5000])
@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_up_to_rounding_is_found(rng, kind, n):
    v, u = 1.7 * rng.normal(size=(2, n))
    assert left_out(inch=v.round(2), u=u, copy=COPIES[kind](v)) == {"copy": "a copy of 'inch'"}


def test_what_loses_or_adds_information_is_no_copy(rng):
    v, u = rng.normal(size=(2, 500))
    site = rng.integers(0, 20, 500)
    bands = {"sign": v > 0, "band": v.round(), "censored": v.clip(-0.5), "noisy": v + 0.02 * u}
    assert not left_out(v=v, altitude=u[site], rainfall=v[site], **bands)


def test_a_category_under_other_labels_is_a_copy(rng):
    code = rng.integers(0, 5, 200)
    text = np.array(list("qazws"))[code]
    found = left_out(code=code, text=text, male=code % 2, sex=np.where(code % 2, "m", "f"))
    assert found == {"code": "a copy of 'text'", "sex": "a copy of 'male'"}


def test_the_most_complete_or_the_kept_column_is_the_original(rng):
    v = rng.normal(size=100)
    assert list(left_out(gaps=np.where(v > 1, np.nan, v), whole=2 * v)) == ["gaps"]
    assert list(left_out([1], first=v, second=2 * v)) == ["first"]


def test_a_rounded_copy_takes_no_edges_away(rng):
    a, b, u, v = rng.normal(size=(4, 500))
    inch = a + b + u
    frame = pd.DataFrame({"a": a, "b": b, "inch": inch, "cm": 2.54 * inch, "d": inch + v}).round(2)
    with pytest.warns(UserWarning, match="'cm' is a copy of 'inch'"):
        edges = discover(frame).edges
    pairs = {frozenset(pair) for pair in zip(edges.source, edges.target, strict=True)}
    assert pairs == {frozenset(["inch", other]) for other in ("a", "b", "cm", "d")}


def test_rounding_error_is_a_constant_but_small_or_offset_values_are_not(rng):
    a, b = rng.normal(size=(2, 300))
    constants = {"k": (a + 0.3) - a, "big": (1e4 * a + 0.3) - 1e4 * a, "zero": (a + b) - a - b}
    varying = {"tiny": 1e-20 * a, "offset": 1e12 + b, "stamp": 10**15 + rng.integers(0, 5, 300)}
    assert left_out(**constants, **varying) == dict.fromkeys(constants, "constant")
    assert ci_test(constants["k"], a).pvalue == 1


@pytest.mark.parametrize(("shuffled", "dense"), list(product([False, True], repeat=2)))
def test_identifiers_go_by_name_and_content_in_any_row_order(rng, shuffled, dense):
    numbers = np.arange(1, 101) if dense else np.sort(rng.choice(10**6, 100, replace=False))
    numbers = rng.permutation(numbers) if shuffled else numbers
    for name in ("id", "patient_id", "SubjectID", "Unnamed: 0"):
        assert left_out(**{name: numbers}) == {name: "an identifier"}
        assert not left_out([0], **{name: numbers})
    for name in ("C1", "index", "case_no", "NO"):
        assert bool(left_out(**{name: numbers})) == dense
    for name in ("price_index", "year", "rank", "lipid"):
        assert not left_out(**{name: numbers})


def test_a_table_of_ranks_has_no_identifier(rng):
    assert not left_out(**{f"X{j}": rng.permutation(50) for j in range(3)})


def test_names_and_notes_are_left_out():
    found = left_out(name=[f"person {k}" for k in range(50)], note=["moved", *[None] * 49])
    assert found == {"name": "an identifier", "note": "almost empty"}
