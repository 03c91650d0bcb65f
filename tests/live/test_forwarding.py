from datetime import UTC, datetime

import pytest

from hubbub import Workspace
from hubbub.errors import UsageError
from hubbub.plugin import LATEST, Deletion, Location, SourceError
from hubbub.server.running import running
from tests.fixtures.service import Answer
from tests.live.reading import eventually
from tests.live.scripted import tick

ROWS = "SELECT id, source, type, time, text, tags, metrics, lat, raw, sentiment FROM signals ORDER BY id"


def forward_to(workspace, url):
    (workspace.folder / "hubbub.toml").write_text(f'[sources]\nfirst_wait = 0\n[sources.forward]\nurl = "{url}"\n')
    workspace.reload_settings()


def test_a_remote_hubbub_gets_signals_edits_and_deletes_also_after_an_outage(ws, tmp_path, service, monkeypatch):
    import httpx

    moment = datetime(2026, 3, 1, 10, 0, 0, 123456, UTC)
    post = tick(id="twitter:1", type="post", text="Late", time=moment, raw="{}", location=Location(-33.9, 151.2))
    repost = tick(id="twitter:2", type="post", text="Late", erased_with=[post.id])
    reading = tick(id="meter:1", metrics={"kw": 1.5}, tags={"site": ["a", "b"]}, version=LATEST)
    ws.put([post, repost, reading, tick(id="meter:2")])

    with Workspace(tmp_path / "remote").create() as remote, running(remote) as server:

        def relay(request):
            headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
            reply = httpx.post(
                server.url + request.path, content=request.body, headers=headers, timeout=120, trust_env=False
            )
            return Answer(reply.content, reply.status_code)

        def same():
            return remote.store.query(ROWS).to_pylist() == ws.store.query(ROWS).to_pylist()

        monkeypatch.setenv("HUBBUB_FORWARD_KEY", remote.create_key("branch", ["write"]))
        service.on("*", lambda request: relay(request) and Answer(b"lost", drop=True), relay)
        forward_to(ws, service.url)
        assert (ws.forward(), ws.forward()) == (4, 0) and same()

        reading.metrics = {"kw": 0.5}
        ws.put([reading, Deletion(post.id), tick(id="meter:3")])
        for outage in (Answer(status=503), "<html>Please log in</html>"):
            service.on("*", outage)
            with pytest.raises(SourceError):
                ws.forward()
        service.on("*", relay)
        with ws.collector():
            eventually(same)
        assert remote.store.query(ROWS)["id"].to_pylist() == ["meter:1", "meter:2", "meter:3"]


def test_a_signal_that_is_too_large_is_reported_and_holds_up_no_other(ws, service, monkeypatch):
    monkeypatch.setenv("HUBBUB_FORWARD_KEY", "key-0123456789")
    service.on("*", lambda request: Answer({"known": 0}, 413 if len(request.body) > 5_000 else 200))
    forward_to(ws, service.url)
    ws.put([tick(id="a:1"), tick(id="a:2", raw="x" * 9_000), tick(id="a:3")])
    ws.forward()
    sent = [
        one["id"] for request in service.requests if len(request.body) <= 5_000 for one in request.json()["signals"]
    ]
    assert sent == ["a:1", "a:3"] and ws.store.value("SELECT position FROM rejects") == "a:2"

    with pytest.raises(UsageError, match="not forwarded signals"):
        ws.receive_forwarded([{"id": 5}])
