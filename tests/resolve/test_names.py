import json
import random

import pytest

from hubbub import Workspace
from hubbub.analysis import Fact
from hubbub.errors import InputError, NotFoundError, UsageError
from hubbub.resolve.lookup import describe, keys_named
from hubbub.resolve.sql import symbols_of
from hubbub.signal import Deletion, Signal
from tests.resolve.marked import column_by_text, empty, settled, store

ASX = """ASX listed companies as at Monday

Company name,ASX code,GICS industry group
"QANTAS AIRWAYS LIMITED","QAN","Transportation"
"IMF BENTHAM LIMITED","IMF","Diversified Financials"
"Bank of Tarrowin Pty Ltd","BOT","Banks"
"ACME MINING LIMITED","ACM","Materials"
"TREASURY WINE ESTATES LIMITED","TWE","Food"
"CAPITAL GROUP LIMITED","CGL","Banks"
"""
US = """Symbol;Name;Exchange;Sector;Aliases
ACM;Acme Group Inc;NYSE;Industrials;
BRL-B;Borel & Co.;NYSE;Health;Big Bo|Borelli
UPM;Universal Parcel Movers Inc;NYSE;Industrials;
ELDM;Eldmoor;;Retail;
"""


def add_lists(ws, folder):
    for name, content in (("asx.csv", ASX), ("us.csv", US)):
        (folder / name).write_text(content)
        ws.add_master(folder / name)


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listed")
    with Workspace(folder) as ws:
        add_lists(ws, folder)
        yield ws


@pytest.mark.parametrize(
    ("marked", "ticker"),
    [
        ("[Qantas]", "ASX:QAN"),
        ("[Qantas Airways]", "ASX:QAN"),
        ("[Qantas Airways Ltd.]", "ASX:QAN"),
        ("[Qantas's]", "ASX:QAN"),
        ("[Qantas/product]", "ASX:QAN"),
        ("[$QAN]", "ASX:QAN"),
        ("[$qan]", "ASX:QAN"),
        ("[$QAN.AX]", "ASX:QAN"),
        ("[Bank of Tarrowin Pty Limited]", "ASX:BOT"),
        ("[Bank of Eldmoor]", ""),
        ("[Bank of]", ""),
        ("[Group]", ""),
        ("[Capital]", ""),
        ("The [IMF] warns of slower growth", ""),
        ("[IMF Bentham]", "ASX:IMF"),
        ("[Treasury]", ""),
        ("[Acme Group Inc] (ACM.N)", "NYSE:ACM"),
        ("[Acme] (ACM.AX)", "ASX:ACM"),
        ("[Acme Mining]", "ASX:ACM"),
        ("[$ACM]", "NYSE:ACM"),
        ("[$ACM.AX]", "ASX:ACM"),
        ("[$BRL.B]", "NYSE:BRL.B"),
        ("[Borel]", "NYSE:BRL.B"),
        ("[Big Bo]", "NYSE:BRL.B"),
        ("[Borel KGaA]", ""),
        ("[Acme Mining Corp]", ""),
        ("[Borel/person]", ""),
        ("[UPM]", "NYSE:UPM"),
        ("[Eldmoor Stores Inc]", "ELDM"),
        ("[Eldmoor Football Club]", ""),
        ("[Other Corp] (QAN.N)", "NYSE:QAN"),
    ],
)
def test_mentions_get_their_master_records_ticker(listed, marked, ticker):
    assert listed.resolved([settled(marked)[1]])[0].entities[0].ticker == ticker


def test_the_lists_other_columns_reach_mentions_and_ticks(listed):
    store(listed, "[Qantas] flies")
    listed.put([Signal(id="tick", source="prices", type="tick", tags={"file": ["qan"]}, metrics={"close": 1})])
    assert column_by_text(listed, "entities", "attributes['industry']")["Qantas"] == "Transportation"
    sql = f"SELECT name FROM symbol_map WHERE symbol IN (SELECT arrayJoin({symbols_of('tags')}) FROM signals)"
    assert listed.store.value(sql) == "QANTAS AIRWAYS LIMITED"
    for typed in ("Qantas", "qantas airways ltd", "$QAN", "QAN", "ASX:QAN"):
        assert keys_named(listed.store, typed).count("organization:Qantas") == 1
    assert "Qantas" in listed.lookup("qantas")["aliases"]
    assert listed.lookup("TWE")["attributes"]["gics_industry_group"] == "Food"


def test_a_listed_code_is_shown_ahead_of_a_stray_name_but_not_of_a_known_body(listed):
    store(listed, "[BOT/person] and the [IMF]")
    assert describe(listed.store, "BOT")["ticker"] == "ASX:BOT"
    assert describe(listed.store, "IMF")["name"] == "International Monetary Fund"


def test_a_facts_roles_have_their_mentions_names(listed):
    signal, analysis = settled("Today [Qantas Airways] bought a unit")
    roles = {"buyer": "Qantas Airways", "target": "a unit"}
    where = {"status": "done", "sentence_text": "", "paragraph": 0, "sentence": 0}
    analysis.facts.append(Fact(type="acquisition", roles=roles, mentions={"buyer": 0}, **where))
    store(listed, (signal, analysis))
    rows = listed.store.sandboxed("SELECT name, ticker, char_start FROM fact_roles ORDER BY role").to_pylist()
    assert [tuple(row.values()) for row in rows] == [("QANTAS AIRWAYS LIMITED", "ASX:QAN", 6), ("a unit", "", None)]


MENTIONS = [
    *("[Qantas]", "[QANTAS]", "[$QAN]", "[Tarro Airways]", "[Tarro]", "[Tarro Airways Ltd] (TAR.L)", "[tarro airways]"),
    *("[Wal-Borel Stores Inc]", "[WalBorel]", "[the Fed]", "[U.S. Federal Reserve]", "[Merkel AG]", "[Merkel Inc]"),
    *("[Ada Quill/person]", "[Bo Quill/person]", "[Quill/person]", "[Bill Eldmoor/person]", "[Eldmoor/person]"),
    *(
        "[William J. Eldmoor/person]",
        "[Jo Smith/person]",
        "[Smith/person]",
        "[José Núñez/person]",
        "[Jose Nunez/person]",
    ),
]


def groups(ws):
    found = {}
    for text, name in column_by_text(ws, "entities", "name").items():
        found.setdefault(name, set()).add(text)
    return found


def test_names_with_no_master_record_are_consolidated(ws):
    store(ws, *MENTIONS)
    assert {name: len(texts) for name, texts in groups(ws).items() if len(texts) > 1} == {
        "Qantas": 2,
        "Tarro Airways Ltd": 4,
        "Wal-Borel Stores Inc": 2,
        "Federal Reserve": 2,
        "Bill Eldmoor": 3,
        "José Núñez": 2,
    }
    assert column_by_text(ws, "entities", "ticker")["Tarro"] == "LSE:TAR"


def test_a_famous_surname_means_its_bearer_even_beside_a_relative(ws):
    store(ws, "[Trump/person]", "[Ivanka Trump/person]")
    assert column_by_text(ws, "entities", "name")["Trump"] == "Trump"
    store(ws, "[Donald Trump/person]", "[Ivanka Trump/person] spoke. [Ms Trump/person] left.")
    assert groups(ws) == {"Donald Trump": {"Trump", "Donald Trump"}, "Ivanka Trump": {"Ivanka Trump", "Ms Trump"}}


def test_an_article_that_a_list_moved_to_the_end_is_dropped(ws, tmp_path):
    (tmp_path / "own.csv").write_text('Symbol,Name\nTRO,Tarro Company (The)\nELD,"Eldmoor Group, The"\n')
    ws.add_master(str(tmp_path / "own.csv"))
    store(ws, "[$TRO]", "[$ELD]")
    assert set(groups(ws)) == {"Tarro Company", "Eldmoor Group"}


def test_order_and_batching_do_not_matter(ws, tmp_path):
    store(ws, *MENTIONS)
    before = groups(ws)
    add_lists(ws, tmp_path)
    expected = groups(ws)
    assert expected["QANTAS AIRWAYS LIMITED"] == {"Qantas", "QANTAS", "$QAN"}
    for seed in range(3):
        empty(ws)
        shuffled = random.Random(seed).sample(MENTIONS, len(MENTIONS))
        for start in range(0, len(shuffled), 4):
            store(ws, *shuffled[start : start + 5])
        assert groups(ws) == expected
    ws.remove_master("asx")
    ws.remove_master("us")
    assert groups(ws) == before
    assert ws.store.value("SELECT count() FROM symbol_map") == 0


def test_merges_and_splits_correct_history_and_what_comes(ws, tmp_path):
    add_lists(ws, tmp_path)
    store(ws, "[Flying Roo]", "[Qantas]", "[@qantas]", "[Bo Quill/person]", "[Quilly/person]", "[Tarro Inc]", "[Tarro]")
    ws.merge("flying roo", "Qantas")
    ws.merge("@Qantas", "Flying Roo")
    ws.merge("Quilly", "Bo Quill")
    ws.merge("Tarro Inc", "Tarro")
    store(ws, "[Flying Roo Ltd]")
    assert groups(ws) == {
        "QANTAS AIRWAYS LIMITED": {"Flying Roo", "Flying Roo Ltd", "Qantas", "@qantas"},
        "Bo Quill": {"Bo Quill", "Quilly"},
        "Tarro": {"Tarro Inc", "Tarro"},
    }
    assert column_by_text(ws, "entities", "ticker")["Flying Roo"] == "ASX:QAN"
    ws.split("Quilly")
    ws.split("Qantas")
    assert groups(ws)["Quilly"] == {"Quilly"}
    assert column_by_text(ws, "entities", "ticker")["Qantas"] == ""
    with pytest.raises(UsageError):
        ws.merge("?", "Qantas")


def test_merging_back_makes_no_circle(ws):
    store(ws, "[Tarro]", "[Borel]", "[Eldmoor]")
    ws.merge("Tarro", "Borel")
    ws.merge("Borel", "Eldmoor")
    ws.merge("Eldmoor", "Tarro")
    assert groups(ws) == {"Tarro": {"Tarro", "Borel", "Eldmoor"}}


def test_a_purge_forgets_the_names_of_deleted_text(ws):
    store(ws, settled("[Ada Quillon/person] on [zebrafinches/topic]", id="gone"), "[Quillon/person]")
    ws.put([Deletion("gone")])
    ws.purge()
    assert ws.store.query("SELECT name FROM name_keys")["name"].to_pylist() == ["Quillon"]
    assert ws.store.value("SELECT count() FROM topic_keys") == 0


def test_a_list_of_people_and_lists_that_cannot_be_read(ws, tmp_path):
    path = tmp_path / "board.csv"
    path.write_text("Full name,Party\nWilliam Quill,Greens\n")
    ws.add_master(path, type="person")
    store(ws, "[Bill Quill/person]", "[Ada Quill/person]")
    assert column_by_text(ws, "entities", "attributes['party']") == {"Bill Quill": "Greens", "Ada Quill": ""}
    path.write_text("colour,size\nred,1\n")
    with pytest.raises(InputError, match="--name-column"):
        ws.add_master(path)
    with pytest.raises(NotFoundError):
        ws.remove_master("other")
    assert ws.masters().column("rows") == [1]


def test_the_commands(hubbub, tmp_path):
    (tmp_path / "asx.csv").write_text(ASX)
    hubbub("master", "add", tmp_path / "asx.csv")
    assert json.loads(hubbub("master", "list", "-f", "jsonl").stdout)["exchanges"] == "ASX"
    cashtag = next(
        one for one in json.loads(hubbub("analyze", "Buy $QAN").stdout)["entities"] if one["type"] == "cashtag"
    )
    assert (cashtag["name"], cashtag["ticker"]) == ("QANTAS AIRWAYS LIMITED", "ASX:QAN")
    hubbub("name", "show", "nobody", status=1)


def test_the_four_real_lists_load_as_they_are(ws, shared):
    markets = shared / "corpora/markets"
    rows = [ws.add_master(path) for path in sorted(markets.glob("*.?sv"))]
    assert rows[0] == 2269 and 5500 < rows[1] <= 5569 and rows[2:] == [503, 88]
    expected = {
        "Qantas": "ASX:QAN",
        "Apple": "NASDAQ:AAPL",
        "$MSFT": "NASDAQ:MSFT",
        "Wal-Mart": "NASDAQ:WMT",
        "Disney": "DIS",
        "$BRK.B": "BRK.B",
        "IMF": "",
        "Bank of England": "",
        "SEC": "",
    }
    store(ws, *(f"[{text}]" for text in expected))
    assert column_by_text(ws, "entities", "ticker") == expected
