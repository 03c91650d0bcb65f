import os
import socket
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
import schemathesis

from hubbub import Signal

# For a deeper run: HUBBUB_SCHEMATHESIS="--phases examples,coverage,fuzzing --max-examples 50"
DEPTH = os.environ.get("HUBBUB_SCHEMATHESIS", "--phases examples,fuzzing --max-examples 6").split()


@pytest.fixture(autouse=True)
def no_name_resolves(monkeypatch):
    """A generated address must not lead anywhere."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(host)
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


def test_no_generated_request_gives_a_server_error(site, caller, tmp_path):
    time = datetime(2026, 3, 3, tzinfo=UTC)
    site.ws.put(
        [
            Signal(id="a:1", source="a", type="post", time=time, text="Acme Rail was late in Leeds again"),
            Signal(id="a:2", source="a", type="tick", time=time, metrics={"close": 1}),
        ]
    )
    # A session, because a generated request could revoke a key.
    cookie = caller().get(site.login_url()).headers["set-cookie"].partition(";")[0]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/openapi.json", *DEPTH]
    command += ["--checks", "not_a_server_error", "--seed", "1", "--request-timeout", "120", "--no-shrink"]
    command += ["--header", f"Cookie: {cookie}", "--header", f"Origin: {site.url}"]
    command += ["--exclude-path", "/api/live", "--suppress-health-check", "all"]  # the feed never ends
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    answered = caller("read").get("/metrics").text
    assert 'route="/api/search",status="200"' in answered


def test_the_description_is_valid_openapi(site):
    schemathesis.openapi.from_url(f"{site.url}/openapi.json").validate()
