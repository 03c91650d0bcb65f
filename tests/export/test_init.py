import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from hubbub import Workspace
from hubbub.errors import HubbubError, UsageError
from hubbub.packs import BUILT_IN
from hubbub.signal import Signal, Stated
from hubbub.sources import plugins
from tests.export.samples import post, signals

DEAL = Stated([("organization", "Acme Rail")], [("acquisition", {"buyer": "Acme Rail", "target": "Oranges"})])


def recent():
    now = datetime.now(UTC)
    return [
        post(300, "Rude staff and a terrible delay, I am switching to another company #late", time=now),
        Signal(
            id="news:2", source="news", type="article", text="A deal.", stated=DEAL, time=now - timedelta(seconds=5)
        ),
    ]


@pytest.mark.parametrize("pack", BUILT_IN)
def test_every_query_model_alert_and_panel_of_a_pack_runs(ws, pack):
    own = ws.init(pack)
    assert own == ws.folder / "packs" / f"my-{pack}"
    queries = [row for row in ws.saved_queries() if row["origin"] == pack]
    assert len({row["kind"] for row in queries}) >= 3
    for records in ([], [*signals(), *recent()]):
        ws.put(records)
        assert not ws.check_alerts().about["faults"]
        for row in queries:
            assert ws.run_query(row["name"]).columns
            if row["kind"] == "measure":
                assert "value" in ws.measure(f"2 * {row['name']}", since="30d", every="1d").columns
    alerts = list(ws.alerts())
    assert len(alerts) >= 2 and {(row["pack"], row["error"] or "") for row in alerts} == {(own.name, "")}
    for row in alerts:
        assert "time" in ws.replay_alert(row["name"], since="1d").columns
    [board] = tomllib.loads((BUILT_IN[pack] / "dashboards.toml").read_text()).values()
    for panel in board["panels"]:
        assert ws.ask(panel["kind"], panel.get("arguments", {}), board["q"]).columns
    for source in tomllib.loads((own / "sources.toml").read_text()).values():
        kind, _ = source.pop("kind"), source.pop("description")
        assert source["target"] == ""
        plugins.checked(plugins.reader_class(kind).Settings, source | {"target": "cupfinal@mastodon.example"}, kind)


def test_alerts_fire_only_for_those_who_asked(ws):
    ws.put(recent())
    assert not len(ws.alerts()) and not len(ws.check_alerts()) and not len(ws.pack_sources())
    ws.init("finance")
    ws.check_alerts()
    ws.put([Signal(id="news:3", source="news", type="article", text="Another deal.", stated=DEAL)])
    assert ws.check_alerts(datetime.now(UTC) + timedelta(seconds=5)).column("alert") == ["deal-announced"]


def test_the_command_keeps_edits_and_adds_what_was_filled_in(hubbub, tmp_path):
    assert "to fill in" in hubbub("init", "--pack", "voice-of-customer", "--timezone", "Europe/Lisbon").stdout
    sources = tmp_path / "workspace/packs/my-voice-of-customer/sources.toml"
    sources.write_text(f"'{tmp_path}'".join(sources.read_text().rsplit('""', 1)))
    assert "ready to add" in hubbub("init", "--pack", "voice-of-customer").stdout
    hubbub("init", "--add-sources")
    with Workspace(tmp_path / "workspace") as ws:
        assert ws.settings.timezone == "Europe/Lisbon"
        assert [(row["name"], row["kind"]) for row in ws.sources()] == [("surveys", "folder")]


def test_an_own_pack_installs_and_a_mistake_creates_nothing(tmp_path):
    (pack := tmp_path / "trams").mkdir()
    (pack / "queries.toml").write_text('[late-trams]\nq = "tram late"')
    (pack / "sources.toml").write_text("[inbox]\ntarget = 'x'")
    with Workspace(tmp_path / "workspace") as ws:
        with pytest.raises(UsageError, match="voice-of-customer, finance, live-event"):
            ws.init("sport")
        with pytest.raises(UsageError, match="not a zone"):
            ws.init(pack, timezone="Lisbon")
        assert not ws.folder.exists()
        assert ws.init(pack) == ws.folder / "packs/trams"
        assert ws.saved_query("late-trams").origin == "trams"
        with pytest.raises(HubbubError, match=r"sources\.toml.*a kind"):
            ws.pack_sources()
