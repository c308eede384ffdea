import gzip

import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin.data import limits
from dagsdr_plugin.data.reading import read_table
from dagsdr_plugin.data.table import Table


@pytest.fixture
def clean(rng):
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 400, 40), "D")
    return pd.DataFrame(
        {
            "site": rng.choice(["north side", "east", "west"], 40),
            "change": np.r_[rng.normal(size=39).round(2), np.nan],
            "income": rng.integers(900, 90_000, 40),
            "day": days,
        }
    )


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def written(name, form):
    return lambda f: csv(f.assign(**{name: f[name].map(form.format, na_action="ignore")}))


def assert_reads_as(path, clean, **options):
    found, expected = Table.from_data(read_table(path, **options)), Table.from_data(clean)
    assert (found.names, found.labels) == (expected.names, expected.labels)
    np.testing.assert_array_equal(found.values, expected.values)


SAVED = {
    "tabs": lambda f: csv(f, sep="\t"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=",").replace("\n", "\r\n"),
    "byte-order mark": lambda f: "\ufeff" + csv(f),
    "empty rows": lambda f: csv(f).replace("\n", "\n\n,,,\n", 5),
    "title": lambda f: "Trial 7, spring, 2022\n\n" + csv(f),
    "padded title": lambda f: "Trial 7;;;\n" + csv(f, sep=";"),
    "letter case": lambda f: csv(f).replace("east,", "EAST ,", 5).replace("EAST", "east", 1),
    "trailing separator": lambda f: csv(f).replace("\n", ",\n"),
    "typographic minus": lambda f: csv(f).replace(",-", ",\u2212"),
    "negatives in brackets": lambda f: csv(
        f.assign(change=f.change.map(lambda v: f"({-v})" if v < 0 else v))
    ),
    "thousands commas": written("income", "{:,}"),
    "currency": written("income", "${:,}"),
    "units": written("change", "{} mg/dL"),
    "per cent": written("change", "{}%"),
    "thousands points": lambda f: csv(
        f.assign(income=f.income.map("{:_}".format)), sep=";", decimal=","
    ).replace("_", "."),
    "day first": written("day", "{:%d/%m/%Y}"),
    "month first": written("day", "{:%m/%d/%y}"),
    "dotted dates": written("day", "{:%d.%m.%Y}"),
    "year first": written("day", "{:%Y/%m/%d}"),
    "month names": written("day", "{:%d %b %Y}"),
    "R's write.table": lambda f: f.to_csv(sep=" ", index_label=False, na_rep="NA", quoting=2),
    "aligned": lambda f: csv(f, sep=" ", na_rep="NA").replace(" 2022-", "    2022-"),
    "comments and footnotes": lambda f: "# Trial 7\n" + csv(f) + "\nSource: the registry\n",
    "the header again": lambda f: csv(f[:20]) + csv(f[20:]),
    "old line ends": lambda f: csv(f).replace("\n", "\r"),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it_reads_as_the_clean_table(clean, tmp_path, form):
    (tmp_path / "t.csv").write_bytes(SAVED[form](clean).encode())
    assert_reads_as(tmp_path / "t.csv", clean)


def workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About this file": []}).to_excel(book, sheet_name="notes", index=False)
        frame.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)


def spss(frame, path):
    import pyreadstat

    codes, labels = pd.factorize(frame.site)
    names = {"site": dict(enumerate(labels))}
    pyreadstat.write_sav(frame.assign(site=codes), path, variable_value_labels=names)


FORMATS = {
    "t.csv.gz": lambda f, path: path.write_bytes(gzip.compress(csv(f).encode())),
    "t.xlsx": workbook,
    "t.dta": lambda f, path: f.astype({"site": "category"}).to_stata(path, write_index=False),
    "t.sav": spss,
    "t.parquet": lambda f, path: f.set_index("site").to_parquet(path),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_reads_as_the_clean_table_and_takes_missing_marks(clean, tmp_path, name):
    FORMATS[name](clean, tmp_path / name)
    assert_reads_as(tmp_path / name, clean)
    FORMATS[name](clean.fillna(-999), tmp_path / name)
    assert_reads_as(tmp_path / name, clean, missing=["-999"])
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:150])
    with pytest.raises(ValueError, match=f"cannot read .*{name}"):
        read_table(tmp_path / name)


def test_months_and_times_are_numbers_and_a_lone_note_is_text(tmp_path):
    (tmp_path / "t.csv").write_text("month,at,note\n2021-03,8:30,\n2021-11,1:05 PM,moved house\n")
    table = read_table(tmp_path / "t.csv")
    assert table.month.dt.month.tolist() == [3, 11]
    assert table["at"].tolist() == [8.5 * 3600, 13 * 3600 + 300]
    assert table.note.dropna().tolist() == ["moved house"]


@pytest.mark.parametrize(
    ("save", "message", "answer"),
    [
        (lambda f: csv(f, na_rep="*"), "line 41, column 'change'.*--missing", {"missing": ["*"]}),
        (lambda f: csv(f) + "Total,1,2,\n", "line 42 is a row of 'Total'", None),
        (lambda f: "", "not a table", None),
        (lambda f: csv(f).replace("west", "wést"), "--encoding", None),
        (lambda f: csv(f).replace("east", '"east', 1), "quotes|fields", None),
        (lambda f: csv(f).replace("east,", "", 1), "has 3 fields, and most have 4", None),
        (lambda f: csv(f[["site", "site", "site", "income"]], header=False), "--no-header", None),
        (lambda f: csv(f.assign(change=f.change.where(f.index > 27, "BDL"))), "'BDL'", None),
        (lambda f: written("income", "{:,}")(f[["site", "income"]]), "--decimal", None),
    ],
)
def test_what_is_unclear_gets_a_question(clean, tmp_path, save, message, answer):
    (tmp_path / "t.csv").write_bytes(save(clean).encode("latin-1"))
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "t.csv")
    if answer:
        assert_reads_as(tmp_path / "t.csv", clean, **answer)


def test_missing_values_thousands_and_genotypes(tmp_path):
    (tmp_path / "t.csv").write_text("n;g\n1.234,5;AA\nNA;Aa\n7,25;aa\n8,5;\n")
    table = read_table(tmp_path / "t.csv")
    np.testing.assert_array_equal(table.n, [1234.5, np.nan, 7.25, 8.5])
    assert list(table.g.dropna()) == ["AA", "Aa", "aa"]


def test_only_dates_that_could_be_either_need_a_flag(tmp_path):
    (tmp_path / "t.csv").write_text("day,v\n01/02/2022,1\n03/04/2022,2\n")
    with pytest.raises(ValueError, match=r"line 2, column 'day'.*--day-first"):
        read_table(tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv", dayfirst=True).day.dt.month.tolist() == [2, 4]
    assert read_table(tmp_path / "t.csv", dayfirst=False).day.dt.month.tolist() == [1, 3]


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "t.dta"])
def test_a_file_past_the_limits_is_refused(clean, tmp_path, monkeypatch, name):
    FORMATS[name](pd.concat([clean] * 20), tmp_path / name)
    monkeypatch.setattr(limits, "MAX_ROWS", 500)
    with pytest.raises(ValueError, match="limit of 500 rows"):
        read_table(tmp_path / name)
