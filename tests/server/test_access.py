import re
import socket
import threading
from datetime import timedelta

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from hubbub.server.app import create_app
from hubbub.server.running import running
from hubbub.store.credentials import Credential, Credentials
from hubbub.workspace.operation import OPERATIONS
from tests.fixtures.serving import clients

OPEN = {"/health", "/login", "/docs", "/docs/start.js", "/openapi.json"}
SIGNAL = {"metrics": {"n": 1}}


def closed_routes(ws):
    routes = [route for route in iter_route_contexts(create_app(ws).routes) if route.methods]
    return [
        (method, re.sub(r"\{.*?\}", "1", route.path))
        for route in routes
        for method in route.methods
        if route.path not in OPEN
    ]


def test_every_route_but_the_open_ones_refuses_a_caller_without_a_key(site, caller):
    routes, nobody = closed_routes(site.ws), caller()
    assert len(routes) > sum(bool(operation.route) for operation in OPERATIONS.values())
    for method, path in routes:
        for headers in ({}, {"Authorization": "Bearer hubbub_0"}, {"Authorization": "Bearer"}):
            reply = nobody.request(method, path, headers=headers, content=b"{not json")
            assert reply.status_code == 401, (method, path)
    for path in OPEN - {"/login"}:
        assert nobody.get(path).status_code == 200


def test_every_route_asks_for_a_scope(site, caller):
    site.ws.save_query("only", "sql", {"sql": "SELECT 1"})
    narrow = caller("read", query="only")
    for method, path in closed_routes(site.ws):
        if path != "/logout":
            assert narrow.request(method, path).status_code == 403, (method, path)


@pytest.mark.parametrize("scope", ["read", "write"])
def test_operations_refuse_the_wrong_scope(caller, scope):
    client = caller(scope)
    for operation in OPERATIONS.values():
        if operation.route and operation.scope != scope:
            method, path = re.sub(r"\{.*?\}", "1", operation.route).split()
            assert client.request(method, path).status_code == 403, operation.name
    assert client.post("/api/signals", json=SIGNAL).status_code == (200 if scope == "write" else 403)


def test_the_owners_operations_have_no_route(caller):
    paths = caller().get("/openapi.json").json()["paths"]
    routed = {route["operationId"] for methods in paths.values() for route in methods.values()}
    assert {name for name, operation in OPERATIONS.items() if operation.scope != "owner"} <= routed
    assert not {name for name, operation in OPERATIONS.items() if operation.scope == "owner"} & routed


def test_keys_are_stored_hashed_and_revoked_at_once(site, caller):
    client = caller("read", name="leaving")
    assert client.get("/api/search").status_code == 200
    assert client.key not in str(site.ws.store.query("SELECT * FROM state").to_pylist())
    assert client.key not in caller("admin").get("/api/keys").text
    site.ws.revoke_key("leaving")
    assert client.get("/api/search").status_code == 401


def test_an_ordinary_key_does_not_work_in_a_url(caller):
    reply = caller().get("/api/search", params={"key": caller("read").key})
    assert reply.status_code == 401
    assert "header" in reply.json()["error"]


def test_sql_reads_neither_keys_nor_files(caller, tmp_path):
    (tmp_path / "own.csv").write_text("private")
    for sql in ("SELECT * FROM state", f"SELECT * FROM file('{tmp_path / 'own.csv'}')"):
        assert caller("admin").post("/api/sql", json={"sql": sql}).status_code == 400


def test_the_login_link_starts_a_session_and_logging_out_ends_it(site, caller):
    browser = caller()
    reply = browser.get(site.login_url("/map?q=late"))
    assert (reply.status_code, reply.headers["location"]) == (303, "/map?q=late")
    assert {"httponly", "samesite=lax"} <= set(reply.headers["set-cookie"].lower().split("; "))
    assert browser.get("/api/keys").status_code == 200
    cookies = dict(browser.cookies)
    browser.post("/logout", headers={"Origin": site.url})
    assert httpx.get(f"{site.url}/api/keys", cookies=cookies).status_code == 401


def test_each_kind_of_token_works_only_in_its_own_place(site, caller):
    token = httpx.URL(site.login_url()).params["token"]
    assert caller().get("/api/search", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    assert caller().get("/login", params={"token": caller("admin").key}).status_code == 401


def test_an_expired_link_is_refused(site, caller):
    link = Credential(kind="link", name="owner", scopes=("admin",))
    token = Credentials(site.ws.store).issue(link, timedelta(seconds=-1))
    assert caller().get("/login", params={"token": token}).status_code == 401


@pytest.mark.parametrize("target", ["//other.example", "https://other.example", "/\\other.example", "/\t/x"])
def test_a_login_never_leads_to_another_site(site, caller, target):
    assert caller().get(site.login_url(target)).headers["location"] == "/"


def test_a_session_has_its_keys_scope_and_ends_with_it(site, caller):
    browser = caller()
    assert browser.post("/login", data={"key": "wrong"}).status_code == 401
    assert browser.post("/login", data={"key": caller("read", name="viewer").key}).status_code == 303
    assert browser.get("/api/search").status_code == 200
    assert browser.get("/api/keys").status_code == 403
    site.ws.revoke_key("viewer")
    assert browser.get("/api/search").status_code == 401


def test_a_cookie_changes_things_only_from_our_own_pages(site, caller):
    browser = caller()
    browser.get(site.login_url())
    other_port = {"Origin": "http://127.0.0.1:1"}
    for headers in ({}, other_port, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert browser.post("/api/signals", json=SIGNAL, headers=headers).status_code == 403
    for headers in ({"Origin": site.url}, {"Sec-Fetch-Site": "same-origin"}):
        assert browser.post("/api/signals", json=SIGNAL, headers=headers).status_code == 200
    assert caller().post("/login", data={"key": caller("read").key}, headers=other_port).status_code == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("other.example", 400), ("localhost.other.example", 400), ("a@b", 400)],
)
def test_the_host_header_is_checked(caller, host, status):
    assert caller().get("/health", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("path", ["/health", "/api/search", "/docs", "/"])
def test_every_reply_has_a_content_security_policy(caller, path):
    headers = caller().get(path).headers
    assert "script-src 'self';" in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["cache-control"] == "no-store"


@pytest.fixture
def small_site(ws):
    (ws.folder / "hubbub.toml").write_text(
        '[server]\nmax_body_mb = 1\nmax_upload_mb = 2\nmax_requests = 1\nallowed_hosts = ["desk.example"]'
    )
    ws.reload_settings()
    with running(ws) as server, clients(server) as make:
        yield server, make("admin")


def test_an_oversized_body_gets_413(small_site):
    server, client = small_site
    assert client.get("/health", headers={"Host": "Desk.example:80"}).status_code == 200
    for path in ("/api/signals", "/api/analyze"):
        assert client.post(path, content=(b" " * 100_000 for _ in range(11))).status_code == 413
    assert client.post("/api/files", files={"file": ("a.csv", b"1" * 2_100_000)}).status_code == 413
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as line:
        head = f"POST /api/signals HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {client.key}\r\n"
        line.sendall(f"{head}Content-Length: 9000000000\r\n\r\n".encode())
        assert line.recv(100).startswith(b"HTTP/1.1 413"), "refused before any of the body is sent"


def test_overload_gets_429_while_health_and_writes_go_on(small_site, monkeypatch):
    server, client = small_site
    started, finish = threading.Event(), threading.Event()
    monkeypatch.setattr(server.ws, "_alert_rules", lambda: started.set() or (finish.wait() and {}))
    slow = threading.Thread(target=client.get, args=("/api/alerts",))
    slow.start()
    started.wait()
    busy = client.get("/api/search")
    others = client.get("/health").status_code, client.post("/api/signals", json=SIGNAL).status_code
    finish.set()
    slow.join()
    assert (busy.status_code, busy.headers["retry-after"], others) == (429, "1", (200, 200))
    assert client.get("/api/search").status_code == 200
