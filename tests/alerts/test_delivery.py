import hashlib
import hmac
import socket
import threading
import time
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from hubbub.alerts import outbox
from hubbub.errors import UsageError
from tests.fixtures.service import Answer


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(outbox, "_FIRST_WAIT", 0)


def configure(ws, text):
    (ws.folder / "hubbub.toml").write_text(text)


def test_a_webhook_gets_a_signed_notice(ws, post, service, monkeypatch):
    monkeypatch.setenv("HOOK", service.on("/hook/private-path", "ok"))
    monkeypatch.setenv("SIGNING", "shared secret")
    configure(ws, '[alerts]\ndefault_channels = ["team"]\nchannels.team = {url_env = "HOOK", secret_env = "SIGNING"}')
    ws.add_alert("late", "late", "match")
    ws.put([post(text="Late again <!channel> @everyone")])
    ws.check_alerts()
    (request,) = service.requests
    notice = request.json()
    assert notice["examples"][0]["text"] == "Late again <!channel> @everyone"
    assert "Late again" in notice["text"]
    assert "<!channel" not in notice["text"]
    assert "@everyone" not in notice["text"]
    assert notice["link"].startswith("http://127.0.0.1:8470/?q=late")
    assert request.headers["Idempotency-Key"] == notice["id"]
    signature = hmac.new(b"shared secret", request.body, hashlib.sha256).hexdigest()
    assert request.headers["Hubbub-Signature"] == f"sha256={signature}"
    assert ws.alert_history()[0]["delivery"] == "team: delivered"


def test_delivery_is_retried_in_order_across_a_restart_and_not_repeated(ws, post, service):
    flaky = service.on("/flaky/private-path", Answer(status=503), Answer(status=302), "ok")
    ws.add_alert("all", "type:post", "match", to=[flaky, service.on("/sound", "ok")])
    for number in (1, 2):
        ws.put([post() for _ in range(number)])
        ws.check_alerts()
    assert "retrying. The webhook answered 302" in ws.alert_history()[1]["delivery"]
    for _ in range(2):
        ws.close()
        ws.check_alerts()
    assert [request.json()["value"] for request in service.seen("/flaky/private-path")] == [1, 1, 1, 2]
    assert [request.json()["value"] for request in service.seen("/sound")] == [1, 2]
    assert "private-path" not in str([*ws.alerts(), *ws.alert_history(), *ws.sql("SELECT * FROM alert_deliveries")])


def test_a_refused_notice_does_not_hold_up_the_next(ws, post, service):
    ws.add_alert("all", "type:post", "match", to=service.on("/hook", Answer(status=400), "ok"))
    for _ in range(2):
        ws.put([post()])
        ws.check_alerts()
    assert [row["delivery"].split()[1] for row in ws.alert_history()] == ["delivered", "failed."]


def test_a_stalled_destination_delays_no_other(ws, post, service):
    release = threading.Event()
    stalled = service.on("/stalled", lambda request: release.wait(60) and "ok")
    ws.add_alert("all", "type:post", "match", to=[stalled, service.on("/sound", "ok")])
    with ws.collector():
        for number in (1, 2):
            ws.put([post()])
            while len(service.seen("/sound")) < number:
                time.sleep(0.1)
        release.set()


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def test_e_mail_waits_for_its_server(ws, post):
    mailbox = Mailbox()
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        address = f"mailto://127.0.0.1:{port}?from=hubbub@desk.example&to=ada@desk.example&mode=insecure"
        ws.add_alert("late", "late", "match", to=address)
        ws.put([post(text="Late again <img src=x>\r\nBcc: bo@desk.example")])
        ws.check_alerts()
    assert "retrying" in ws.alert_history()[0]["delivery"]
    server = Controller(mailbox, hostname="127.0.0.1", port=port, server_hostname="desk.example")
    server.start()
    try:
        ws.check_alerts()
        ws.check_alerts()
    finally:
        server.stop()
    (mail,) = mailbox
    assert (mail["Subject"], mail["To"], mail["Bcc"]) == ("late: 1 new match", "ada@desk.example", None)
    assert mail.get_content_type() == "text/plain"
    assert "Late again <img src=x>" in mail.get_content()


def test_chat_through_apprise_and_a_trial_message(ws, service):
    service.on("/hooks/abc", "ok")
    ws.add_alert("late", "late", to=service.url.replace("http", "mmost") + "/abc")
    assert ws.test_alert("late").column("delivered") == [True]
    assert "a trial message" in service.requests[0].json()["text"]
    assert len(ws.alert_history()) == 0


def test_a_key_cannot_send_alerts_to_a_private_address(ws, post, service, api, monkeypatch):
    hook, admin = service.on("/hook", "ok"), api("admin")
    for address in (hook, hook.replace("http", "json"), hook.replace("127.0.0.1", "localhost")):
        assert admin.post("/api/alerts", json={"name": "a", "to": [address]}).status_code == 400
    with pytest.raises(UsageError, match="private"):
        ws.save_alert("a", to=[hook])

    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **options: resolve("127.0.0.1", *rest, **options))
    rule = {"name": "a", "query": "type:post", "when": "match", "to": [hook.replace("127.0.0.1", "inner.example")]}
    assert admin.post("/api/alerts", json=rule).status_code == 200
    ws.put([post()])
    ws.check_alerts()
    assert "private address" in admin.get("/api/alert-history").json()["rows"][0]["delivery"]
    assert service.requests == []
