import time
from datetime import UTC, datetime

import httpx
import pytest

from hubbub.client import Client, ServerError
from tests.fixtures.service import Answer

RECEIPT = {"new": 1, "rejects": []}


def test_it_batches_and_reports_rejects(site, caller):
    key = caller("read", "write").key
    with Client(site.url, key, source="gauge", batch_size=40, flush_after=None) as client:
        for n in range(100):
            client.send(id=n, time=datetime(2026, 3, 3, tzinfo=UTC), metrics={"level": n if n != 57 else "high"})
        client.delete(3)
        totals = client.flush()
        assert client.get("/api/search", q="source:gauge")["total"] == 98
    assert (totals.new, totals.deleted, totals.rejected) == (99, 1, 1)
    assert [(record["id"], "high" in cause) for record, cause in totals.rejects] == [(57, True)]


def test_a_lost_reply_is_retried_without_duplicating(site, caller, service):
    def forward(request):
        headers = {name: request.headers[name] for name in ("Authorization", "Idempotency-Key")}
        return httpx.post(site.url + request.target, content=request.body, headers=headers).content

    json = {"Content-Type": "application/json"}
    service.on(
        "/api/signals",
        Answer(status=429),
        lambda request: Answer(forward(request), drop=True),
        lambda request: Answer(forward(request), headers=json),
    )
    with Client(service.url, caller("write").key, source="lossy") as client:
        client.send_all([{"metrics": {"n": 1}}] * 2)
    assert len(service.requests) == 3
    assert site.ws.search("source:lossy").about["total"] == 2


def test_a_batch_that_could_not_be_sent_is_kept(service):
    service.on("/api/signals", Answer(status=503), Answer(RECEIPT, headers={"Content-Type": "application/json"}))
    with Client(service.url, "key", retry_for=0, flush_after=None) as client:
        client.send(text="one")
        with pytest.raises(ServerError, match="503"):
            client.flush()
        client.send(text="two")
    first, again, second = ((one.body, one.headers["Idempotency-Key"]) for one in service.requests)
    assert first == again
    assert second[0] == b'{"text":"two"}'


def test_a_lone_signal_goes_without_a_flush(service):
    service.on("/api/signals", Answer(RECEIPT, headers={"Content-Type": "application/json"}))
    with Client(service.url, "key", flush_after=0.01) as client:
        client.send(text="one")
        while not client.totals.new:
            time.sleep(0.05)
    assert len(service.requests) == 1


def test_a_wrong_key_is_not_retried(site):
    with pytest.raises(ServerError, match="not valid") as caught:
        Client(site.url, "wrong").send_all([{"text": "one"}])
    assert caught.value.status == 401
