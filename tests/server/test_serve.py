import json
import socket
import subprocess
import sys
import time

import httpx


def test_serve_runs_the_api_and_alerts_and_logs_no_key(hubbub, tmp_path, service):
    hubbub("alert", "add", "ticks", "type:tick", "--when", "match", "--to", service.on("/hook", "ok"))
    command = [sys.executable, "-m", "hubbub", "-w", tmp_path / "workspace", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = httpx.URL(server.stdout.readline().strip())
            assert link.host == "127.0.0.1"
            with httpx.Client(base_url=link.copy_with(raw_path=b"/"), timeout=120) as client:
                key = hubbub("key", "create", "pusher", "--scope", "write").stdout.strip()
                headers = {"Authorization": f"Bearer {key}"}
                assert client.post("/api/signals", json={"metrics": {"n": 1}}, headers=headers).json()["new"] == 1
                assert client.get("/api/search", params={"key": key}).status_code == 401
                assert json.loads(hubbub("key", "list", "-f", "jsonl").stdout)["scope"] == "write"
                hubbub("key", "revoke", "pusher")
                assert client.post("/api/signals", json={}, headers=headers).status_code == 401
                client.get(hubbub("login").stdout.strip())
                assert client.get("/api/search").json()["total"] == 1
                while not service.requests:
                    time.sleep(0.1)
                with client.stream("GET", "/api/live") as feed:
                    server.terminate()
                    assert "retry" in feed.read().decode()
        finally:
            server.terminate()
            output = "".join(server.communicate())
    assert server.returncode == 0
    assert key not in output
    assert "Traceback" not in output
    assert service.requests[0].json()["title"] == "ticks: 1 new match"


def test_a_taken_port_is_explained(hubbub):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in hubbub("serve", "--port", taken.getsockname()[1], status=1).stderr
