import socket
from datetime import UTC, datetime

import pytest
import schemathesis
from hypothesis import Phase, settings
from schemathesis.checks import not_a_server_error

from hubbub import Signal


@pytest.fixture(scope="module")
def described(site):
    time = datetime(2026, 3, 3, tzinfo=UTC)
    site.ws.put(
        [
            Signal(id="a:1", source="a", type="post", time=time, text="Acme Rail was late in Leeds again"),
            Signal(id="a:2", source="a", type="tick", time=time, metrics={"close": 1}),
        ]
    )
    return schemathesis.openapi.from_url(f"{site.url}/openapi.json")


@pytest.fixture(scope="module")
def admin_key(site):
    return site.ws.create_key("generated requests", "admin")


@pytest.fixture(autouse=True)
def no_name_resolves(monkeypatch):
    """A generated address must not lead anywhere."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(host)
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


schema = schemathesis.pytest.from_fixture("described").exclude(path="/api/live")  # it never ends


@schema.parametrize()
@settings(max_examples=10, phases=[Phase.explicit, Phase.generate])
def test_no_request_gives_a_server_error(case, admin_key):
    case.call_and_validate(headers={"Authorization": f"Bearer {admin_key}"}, checks=[not_a_server_error], timeout=120)


def test_the_description_is_valid_openapi(described):
    described.validate()
