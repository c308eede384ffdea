from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from dagsdr_plugin.results.figures.layout import lay_out

COLLIDER = ["a --> c", "b --> c", "c --> d"]


def words(scene):
    return [text.text for text in scene.texts]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 25), st.booleans())
def test_causes_come_first_and_nothing_runs_through_a_box(seed, size, tiered):
    rng = np.random.default_rng(seed)
    edges = [ends for ends in combinations(range(size), 2) if rng.random() < 3 / size]
    directed = (rng.random(len(edges)) < 0.7).tolist()
    tiers = [list(range(size // 2)), list(range(size // 2, size))] if tiered else []
    sizes = rng.uniform((0.3, 0.25), (1.3, 0.45), (size, 2))
    centres, sizes, paths, axis = lay_out(sizes, edges, directed, tiers, np.zeros(size))
    along = centres[:, axis]
    assert all(along[a] < along[b] for (a, b), arrow in zip(edges, directed, strict=True) if arrow)
    assert not tiers or along[tiers[0]].max() < along[tiers[1]].min()
    for a, b in combinations(range(size), 2):
        assert (np.abs(centres[a] - centres[b]) > (sizes[a] + sizes[b]) / 2).any()
    for ends, path in zip(edges, paths, strict=True):
        outside = (np.abs(path[:, None] - centres) - sizes / 2).max(axis=2)
        assert outside.min() > -1e-6
        assert outside[[0, -1], ends] == pytest.approx(0, abs=1e-6)


def test_a_tier_without_edges_in_it_is_one_row(collider, drawn):
    scene = drawn(
        ["a --> c", "b --> d", "c --> d"], collider, tiers=[["a", "b"], ["c"], ["d"]]
    ).scene()
    at = {text.text: text for text in scene.texts}
    assert at["a"].y == at["b"].y < at["c"].y < at["d"].y
    assert len(scene.bands) == 3


def test_labels_fit_their_boxes(drawn):
    names = ["WWWWWWWWWWWW", "a long name that needs several lines", "illicit", "MMSE score"]
    result = drawn(list(pairwise(names)))
    (ax,) = result.plot().axes
    for box, text in zip(result.scene().shapes[:4], ax.texts, strict=False):
        corners = ax.transData.inverted().transform(text.get_window_extent())
        assert (box.points.min(axis=0) < corners).all()
        assert (corners < box.points.max(axis=0)).all()


def test_width_shows_strength_and_an_unsure_arrow_looks_unsure(collider, drawn):
    result = drawn(COLLIDER, collider)
    lines = {line.rows: line for line in result.scene().lines}
    widths = [lines[row,].width for row in range(3)]
    assert list(np.argsort(widths)) == list(np.argsort(result.edges.strength))
    assert not any("unsure" in text for text in words(result.scene()))
    shaky = drawn(COLLIDER, collider, resamples=[[*COLLIDER[:2], "d --> c"]]).scene()
    lines = {line.rows: line for line in shaky.lines}
    assert [lines[row,].dash for row in range(3)] == ["solid", "solid", "dashed"]
    assert lines[2,].width < lines[0,].width
    assert any("unsure" in text for text in words(shaky))
    assert {
        line.dash for line in drawn(COLLIDER, collider, confidence=0.6).scene().lines if line.rows
    } == {"dashed"}


def test_the_legend_explains_each_mark(drawn):
    said = words(drawn(["a o-> b", "b <-> c", "c o-o d", "b --> e"], hidden=True).scene())
    assert len(said) == 5 + 4
    assert "hidden common cause" in said


def test_columns_without_edges_are_listed_and_focus_keeps_the_neighbours(collider, drawn):
    assert "Without edges: b, d." in words(drawn(["a --> c"], collider).scene())
    result = drawn(COLLIDER, collider)
    assert set(words(result.scene(focus="d"))) & set("abcd") == {"c", "d"}
    with pytest.raises(ValueError, match=r"focus.*'z'"):
        result.plot(focus="z")
    ax = Figure().add_subplot()
    assert drawn([], collider).plot(ax) is ax.figure
    assert [text.get_text() for text in ax.texts] == ["Without edges: a, b, c, d."]


def test_files_are_fit_for_print(awkward, tmp_path):
    for suffix in ("png", "svg", "pdf"):
        awkward.save(tmp_path / f"g.{suffix}")
    with Image.open(tmp_path / "g.png") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    texts = ElementTree.parse(tmp_path / "g.svg").iterfind(".//{*}text")
    assert {'say "hi"\\', "=1+1", "'größe"} <= {text.text for text in texts}
    assert b"/FontFile2" in (tmp_path / "g.pdf").read_bytes()
    assert awkward.plot_edge(*awkward.names[1:3])._repr_png_().startswith(b"\x89PNG")
