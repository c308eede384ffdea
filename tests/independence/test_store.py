import numpy as np
import pytest
from causallearn.search.ConstraintBased.PC import pc

from dagsdr_plugin import SDRCCCO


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


def pvalues(tester):
    return {question: verdict.pvalue for question, verdict in tester.verdicts.items()}
