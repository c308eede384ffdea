import shutil

import pytest

from dagsdr_plugin import Discovery, discover
from dagsdr_plugin.analysis.check import check_graph

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The place on the screen of the middle of an edge.
MIDDLE = """line => {
  const middle = line.getPointAtLength(line.getTotalLength() / 2);
  const point = middle.matrixTransform(line.getScreenCTM());
  return [point.x, point.y];
}"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report offline. It may ask for nothing else, and raise no error or dialog."""
    page, path, events = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda said: events.append(said))

    def open_report(result):
        result.save(path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert events == []


def test_a_click_shows_an_edges_curve_and_evidence_and_names_stay_text(awkward, opened):
    page = opened(awkward)
    shown = page.locator(".detail:visible")
    assert shown.count() == 0
    for row, line in enumerate(awkward.lines()):
        page.mouse.click(*page.locator(f'.edge[data-rows="{row}"]').evaluate(MIDDLE))
        assert shown.locator("h3").inner_text() == line
        assert shown.locator(".curve").is_visible()
        assert f"{awkward.edges.strength[row]:.2f}" in shown.inner_text()
    page.locator('tr[data-rows="0"]').press("Enter")
    assert shown.locator("h3").inner_text() == awkward.lines()[0]
    assert page.locator("img").count() == 0
    assert "do not contradict" in page.inner_text("#verdict")


def test_says_what_was_left_out_and_what_the_data_contradict(collider, opened):
    with pytest.warns(UserWarning, match="left out"):
        result = discover(collider.assign(**{"</li><k>": 1}), forbidden=[("c", "d"), ("d", "c")])
    assert "</li><k> is constant" in opened(result).inner_text("body")
    for contradicted in (result, check_graph(collider, ["a --> c", "b --> c", "d"])):
        assert "missing between c and d" in opened(contradicted).inner_text("body")
    page = opened(Discovery.from_json(result.to_json()))
    assert "Not checked" in page.inner_text("body")
    assert page.locator(".curve").count() == len(result.edges)
