import shutil
import sys

import pytest

from hubbub.sources.live.folder import FolderReader, FolderSettings
from hubbub.sources.network import SourceError
from tests.fixtures.service import poll, quick_context
from tests.tables.reading import Result, read


@pytest.fixture
def watch(tmp_path):
    context, cursors = quick_context(), [None]

    def look(**settings):
        reader = FolderReader(FolderSettings(target=str(tmp_path), **{"settle": 0} | settings), context)
        records, cursor = poll(reader, cursors[-1])
        cursors.append(cursor)
        return Result.of(records)

    look.context = context
    return look


def test_only_new_and_changed_files_are_read(watch, tmp_path):
    (tmp_path / "may").mkdir()
    (tmp_path / "may/a.csv").write_text("id,text\n1,Late again\n")
    first = watch()
    assert (first.each("text"), first.each("source")) == (["Late again"], ["test"])
    assert watch().signals == []
    (tmp_path / "may/a.csv").write_text("id,text\n1,Late again today\n")
    assert watch().each("id") == first.each("id")


def test_files_numbered_from_one_stay_apart_and_other_ids_hold_across_files(watch, tmp_path):
    for name, number in {"a": 1, "b": 1, "c": 501, "d": 501}.items():
        (tmp_path / f"{name}.csv").write_text(f"id,text\n{number},From {name}\n")
    assert len(set(watch().each("id"))) == 3
    assert set(watch(dataset="trips").each("id")) == {"row:trips:1", "row:trips:501"}


def test_rows_without_ids_are_those_that_ingest_gives(watch, tmp_path):
    (tmp_path / "a.csv").write_text("text\nLate again\n")
    assert watch().each("id") == read("text\nLate again\n").each("id")


def test_unfinished_downloads_and_other_patterns_are_left(watch, tmp_path):
    for name in ("a.csv.part", "b.csv.crdownload", ".c.csv", "~$d.csv"):
        (tmp_path / name).write_text("text\nHalf a")
    assert watch().signals == []
    (tmp_path / "e.tsv").write_text("text\nWhole\n")
    assert watch(pattern=["*.csv"]).signals == []
    assert watch().each("text") == ["Whole"]


def test_a_file_that_grows_while_it_settles_waits(watch, tmp_path, monkeypatch):
    path = tmp_path / "a.csv"
    path.write_text("text\nLate ag")
    with monkeypatch.context() as patch:
        patch.setattr(watch.context, "sleep", lambda seconds: path.write_text("text\nLate again\nNo se"))
        assert watch().signals == []
    path.write_text("text\nLate again\nNo seats\n")
    assert watch().each("text") == ["Late again", "No seats"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells who is writing a file.")
def test_a_stalled_writer_is_waited_for(watch, tmp_path):
    with (tmp_path / "a.csv").open("w") as file:
        print("text\nLate ag", end="", file=file, flush=True)
        assert watch().signals == []
        assert "a.csv is still open" in watch.context.warnings[0]
        file.write("ain\n")
    assert watch().each("text") == ["Late again"]


def test_a_bad_file_stops_no_other_and_is_read_again_with_new_options(watch, tmp_path):
    (tmp_path / "a.csv").write_text("date,n\n03/04/2026,1\n")
    (tmp_path / "b.csv").write_text("date,n\n2026-04-04,1\n")
    result = watch()
    assert len(result.signals) == 1 and "--date-order" in result.rejects[0].cause
    assert watch(date_order="dmy").times == ["2026-04-03 00:00", "2026-04-04 00:00"]


def test_a_folder_that_is_gone_is_an_error(watch, tmp_path):
    shutil.rmtree(tmp_path)
    with pytest.raises(SourceError, match="mounted"):
        watch()


def test_adding_a_folder_again_with_the_missing_option_corrects_the_source(ws, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("date,n\n03/04/2026,1\n")
    names = ws.add_source("folder", tmp_path / "in", settle=0)
    ws.collect(once=True)
    assert ws.add_source("folder", tmp_path / "in", settle=0, date_order="dmy") == names
    ws.collect(once=True)
    assert ws.store.query("SELECT toMonth(time) AS month FROM signals").to_pylist() == [{"month": 4}]
