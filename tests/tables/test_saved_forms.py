"""One table, as people, Windows and spreadsheets save it."""

import io
import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet
import pytest

from hubbub.errors import InputError
from hubbub.sources.tables import looks_like_table, read_rows
from tests.tables.reading import read, workbook

CLEAN = """\
id,date,author,text,rating,price,paid
1,2026-04-03 08:15,José,"Lovely staff, but the air con is broken",4,1234.5,true
2,2026-04-25 18:15,Ann,Never any seats on this train,1,-12.25,false
"""
HEADER = ["id", "date", "author", "text", "rating", "price", "paid"]
ROWS = [
    [1, datetime(2026, 4, 3, 8, 15), "José", "Lovely staff, but the air con is broken", 4, 1234.5, True],
    [2, datetime(2026, 4, 25, 18, 15), "Ann", "Never any seats on this train", 1, -12.25, False],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = CLEAN.splitlines(keepends=True)


def separated(separator):
    return CLEAN.replace(",", separator).replace(f"staff{separator}", "staff,")


def as_parquet():
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(OBJECTS), file)
    return file.getvalue()


def as_xml(field):
    rows = ("".join(field.format(name=name, value=value) for name, value in row.items()) for row in OBJECTS)
    return f"<export><about><by>x</by></about><rows><row>{'</row><row>'.join(rows)}</row></rows></export>"


def as_json(value):
    return json.dumps(value, default=str)


FORMS = {
    "windows.csv": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "old-mac.csv": CLEAN.replace("\n", "\r").rstrip(),
    "unicode.txt": separated("\t").encode("utf-16"),
    "pipes.txt": separated("|"),
    "declared.csv": "sep=;\n" + separated(";"),
    "spaced.csv": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "capitals.csv": LINES[0].upper().replace(",", " ,") + "".join(LINES[1:]).replace("true", "TRUE"),
    "decomposed.csv": CLEAN.replace("é", "e\u0301"),
    "title.csv": "Reviews as at 1 May 2026\n\n" + CLEAN,
    "details.csv": "Report:,Reviews\nExported:,2026-05-01\nRows:,2\n\n" + CLEAN,
    "groups.csv": "About,,,Opinion,,Sale,\n" + CLEAN,
    "units.csv": LINES[0] + ",,,,-,$,\n" + "".join(LINES[1:]),
    "footers.csv": CLEAN + "Total,,,,5,1222.25,\n\nFile Creation Time: 0731202621:31,,,,,,\n,,,,,,\n",
    "source.csv": CLEAN + "Source: our survey\n",
    "joined.csv": LINES[0] + LINES[1] + "\n  \n" + LINES[0] + LINES[2],
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "day-first.csv": CLEAN.replace("2026-04-03", "03/04/2026").replace("2026-04-25", "25/04/2026"),
    "month-first.csv": CLEAN.replace("2026-04-03", "4/3/26").replace("2026-04-25 18:15", "4/25/26 6:15 PM"),
    "serial.csv": CLEAN.replace("2026-04-03 08:15", "46115.34375").replace("2026-04-25 18:15", "46137.76041667"),
    "european.csv": separated(";").replace("1234.5", "1.234,5").replace("-12.25", "−12,25"),
    "accounts.csv": CLEAN.replace("1234.5", '"$1,234.50"').replace("-12.25", "($12.25)"),
    "sheet.xlsx": workbook(Reviews=[["Reviews"], [], HEADER, *ROWS, ["Total", "", "", "", 5]]),
    "table.parquet": as_parquet(),
    "array.json": as_json(OBJECTS),
    "lines.jsonl": "\n".join(map(as_json, OBJECTS)),
    "wrapped.json": as_json({"generated": "2026-05-01", "result": {"count": 2, "reviews": OBJECTS}}),
    "arrays.json": as_json([HEADER, *ROWS]),
    "columns.json": as_json({name: {n: row[name] for n, row in enumerate(OBJECTS)} for name in HEADER}),
    "elements.xml": as_xml("<{name}>{value}</{name}>"),
    "dump.xml": as_xml('<field name="{name}">{value}</field>'),
}


def test_the_clean_file():
    first, _ = read(CLEAN).signals
    assert (first.type, first.author, first.text) == ("row", "José", ROWS[0][3])
    assert first.time.isoformat() == "2026-04-03T08:15:00+00:00"
    assert first.metrics == {"rating": 4, "price": 1234.5}
    assert first.tags == {"id": ["1"], "paid": ["true"]}
    assert json.loads(first.raw)["price"] == "1234.5"


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_signals_and_ids(name):
    assert read(FORMS[name], name).content == read(CLEAN).content


def test_a_legacy_encoding_is_asked_for():
    assert "--encoding" in read(CLEAN.encode("cp1252")).refusal
    assert read(CLEAN.encode("cp1252"), encoding="cp1252").content == read(CLEAN).content


@pytest.mark.parametrize("name", ["footers.csv", "details.csv", "unicode.txt", "sheet.xlsx"])
def test_plain_rows_are_found_alike(tmp_path, name):
    content = FORMS[name]
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    header, rows = read_rows(tmp_path / name)
    assert header == HEADER
    assert [row[2] for row in rows] == ["José", "Ann"]


def test_plain_rows_may_be_short_but_not_long(tmp_path):
    path = tmp_path / "names.csv"
    path.write_text("name,code,sector\nTotal,FP,Energy\nAcme,ACM\nBorel,BOR,Food\n")
    assert read_rows(path)[1] == [["Total", "FP", "Energy"], ["Acme", "ACM", ""], ["Borel", "BOR", "Food"]]
    path.write_text("name,code\nAcme, Inc,ACM\nBorel,BOR\nCeres,CER\n")
    with pytest.raises(InputError, match="line 2"):
        read_rows(path)


@pytest.mark.parametrize(
    "prose",
    [
        "Dear Sir,\nThe train was late, again, today.\nYours,\nAda\n",
        "It rained, and we waited.\nThe guard came, and he left.\nWe got home, in the end.\n",
        "Late again, sadly\nNo seats, no tea\nGood staff, though\nCold, too\n",
        "Acme buys Borel\n\nAcme paid $1,200,000 for Borel, it said.\n",
    ],
)
def test_prose_is_no_table(prose):
    assert not looks_like_table(prose.encode(), "note.txt")


def test_real_prices_and_lists_load_whole(shared):
    markets = shared / "corpora/markets"
    ids = set()
    for path in markets.glob("prices/*.csv"):
        prices = read(path.read_bytes(), path.name)
        assert prices.each("tags") == [{"file": [path.stem]}] * 1258
        assert set(prices.signals[0].metrics) == {"open", "high", "low", "close", "adj_close", "volume"}
        ids.update(prices.each("id"))
    assert len(ids) == 16 * 1258
    lists = {"ASXListedCompanies.csv": 2269, "nasdaq-listed-symbols.csv": 5569, "sp500-constituents.csv": 503}
    for name, count in lists.items():
        assert len(read_rows(markets / name)[1]) == len(read((markets / name).read_bytes()).each("id")) == count
