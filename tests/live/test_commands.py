import json
import signal
import subprocess
import sys

import pytest

from tests.fixtures.jetstream import post_event
from tests.fixtures.service import Answer
from tests.live.reading import eventually


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_adding_collecting_and_managing(hubbub, service, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "x-token-0123456789")
    tweet = {"id": "1900000000000000001", "text": "Late again", "edit_history_tweet_ids": ["1900000000000000001"]}
    service.on("/2/tweets/search/recent", Answer({"title": "Unauthorized"}, 401), {"data": [tweet]})
    assert "--monthly-cap N" in hubbub("add", "x", "--help").stdout
    assert "monthly_cap" in hubbub("add", "x", "acme", "--monthly-cap", "lots", status=2).stderr
    options = ("--base-url", service.url, "--token-env", "MY_TOKEN", "--no-stream", "--tag", "a=b", "--every", "2m")
    assert hubbub("add", "x", "acme", *options).stdout == "x-acme\n"

    assert "token is wrong or expired" in hubbub("collect", "--once", status=1).stdout
    assert rows(hubbub("collect", "--once", "-f", "jsonl"))[0]["new"] == 1
    hubbub("source", "pause", "x-acme")
    assert rows(hubbub("status", "-f", "jsonl"))[0].items() >= {"state": "paused", "new": 1, "error": ""}.items()
    hubbub("source", "remove", "x-acme")
    assert rows(hubbub("source", "list", "-f", "jsonl")) == []


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_another_process_takes_over_a_stream_after_a_stop_or_a_kill(ws, jetstream, service, how, capfd):
    service.on("*", lambda request: service.closing.wait(600))
    ws.add_source("mastodon", "silent", base_url=service.url)
    names = ws.add_source("bluesky", "acme", base_url=jetstream.url)
    jetstream.publish(post_event(1, "acme is late"))
    command = [sys.executable, "-m", "hubbub", "-w", ws.folder, "collect"]
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: process.poll() is not None or (ws.status()[0]["new"] == 1 and service.requests))
            assert ws.collect(once=True, names=names)[0]["state"] == "elsewhere"
            jetstream.publish(*(post_event(number, "acme is late") for number in range(2, 40)))
        finally:
            process.send_signal(how)
        assert process.wait(15) == (0 if how == signal.SIGTERM else -how)
    assert "Traceback" not in capfd.readouterr().err
    jetstream.endings = [("close", 39)]
    assert ws.collect(once=True, names=names)[0]["state"] == "ok"
    assert ws.store.value("SELECT count() FROM signals") == 39
