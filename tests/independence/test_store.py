import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc

from dagsdr_plugin import SDRCCCO, discover
from dagsdr_plugin.independence.store import STATISTIC_VERSION
from dagsdr_plugin.independence.tester import Tester as Core

STORED = Path(__file__).parents[1] / "stored"


def test_a_finished_run_is_complete_under_a_bare_name(collider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = pc(collider.to_numpy(), 0.05, SDRCCCO, cache_path="p.json", show_progress=False)
    monkeypatch.setattr(SDRCCCO, "compute", lambda *_: pytest.fail("a p-value was not stored"))
    second = pc(collider.to_numpy(), 0.05, SDRCCCO, cache_path="p.json", show_progress=False)
    assert pvalues(second.test) == pvalues(first.test)


def test_a_torn_last_line_loses_only_itself(collider, tmp_path):
    path = tmp_path / "new" / "cache"
    tester = SDRCCCO(collider, cache_path=path)
    kept, torn = tester(0, 1), tester(0, 2)
    path.write_bytes(path.read_bytes()[:-4])
    resumed = SDRCCCO(collider, cache_path=path)
    assert list(pvalues(resumed).values()) == [kept]
    resumed(0, 2)
    assert list(pvalues(SDRCCCO(collider, cache_path=path)).values()) == [kept, torn]


def test_a_foreign_file_is_refused_and_untouched(rng, tmp_path):
    data, path = rng.normal(size=(1500, 3)).round(), tmp_path / "cache"
    SDRCCCO(data, cache_path=path)(0, 1)
    changed = data.copy()
    changed[700, 1] += 1e-9
    ours = path.read_bytes()
    for content, table, options, message in [
        (ours, changed, {}, "other data"),
        (ours, data, {"categorical": [2]}, "other data"),
        (ours, data, {"procedure": "paper"}, "other options"),
        (ours.replace(b'"version": 1', b'"version": 2'), data, {}, "another version"),
        (b"my,notes\n\xff", data, {}, "not a dagsdr cache"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            SDRCCCO(table, cache_path=path, **options)
        assert path.read_bytes() == content


def test_a_whole_verdict_is_kept(collider, tmp_path):
    frame = collider.assign(k=1.0, a=collider.a.where(collider.index > 9))
    first = Core(frame, cache_path=tmp_path / "cache")
    first("a", "c"), first("k", "b")
    assert [(v.status, v.n) for v in first.verdicts.values()] == [
        ("tested", 390),
        ("constant", 400),
    ]
    assert repr(Core(frame, cache_path=tmp_path / "cache").verdicts) == repr(first.verdicts)


def test_another_statistics_values_are_kept_but_computed_again(collider, tmp_path):
    path = tmp_path / "cache"
    right = Core(collider, cache_path=path)(0, 1)
    text = path.read_text().replace(f'"statistic": {STATISTIC_VERSION}', '"statistic": 99')
    path.write_text(text := text.replace(repr(right), "0.125"))
    assert Core(collider, cache_path=path)(0, 1) == right
    assert path.read_text().startswith(text)
    assert list(pvalues(Core(collider, cache_path=path)).values()) == [right]


def by_host(frame, **options):
    return SDRCCCO(frame[["a", "b", "c", "site"]], **options)(0, 1, [2])


def by_discover(frame, **options):
    return repr(discover(frame, method="pc", **options).edges)


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    ("name", "run"), [("host.cache", by_host), ("discover.cache", by_discover)]
)
def test_a_cache_of_the_first_release_opens_and_loses_nothing(tmp_path, name, run):
    frame, path = pd.read_csv(STORED / "table.csv"), Path(shutil.copy(STORED / name, tmp_path))
    with pytest.raises(ValueError, match="other data"):
        run(frame.assign(c=frame.c + 0.001), cache_path=path)
    assert run(frame, cache_path=path) == run(frame)
    grown, old = path.read_bytes(), (STORED / name).read_bytes()
    assert grown.startswith(old) and len(grown) > len(old)
    assert run(frame, cache_path=path) == run(frame)
    assert path.read_bytes() == grown


def test_threads_may_create_one_cache_together(collider, tmp_path):
    def run(k):
        return Core(collider, cache_path=tmp_path / f"cache{k // 3}")(0, 1 + k % 3)

    with ThreadPoolExecutor(6) as threads:
        expected = sorted(set(threads.map(run, range(120))))
    for path in tmp_path.iterdir():
        assert sorted(pvalues(Core(collider, cache_path=path)).values()) == expected


def pvalues(tester):
    return {question: verdict.pvalue for question, verdict in tester.verdicts.items()}
