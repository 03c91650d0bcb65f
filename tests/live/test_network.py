import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.settings.sources import SourcesSettings
from hubbub.sources.network import Http, Network, NetworkError, RefusedError, SourceError, StatusError, Stopped
from hubbub.sources.network.guard import is_public
from hubbub.sources.network.waits import asked_wait, back_off
from tests.fixtures.service import Answer, Service, loopback_only

NOON = 1_780_000_000


def client(resolver=loopback_only, trusted=True, **settings):
    return Http(Network(SourcesSettings(**{"first_wait": 0, "page_delay": 0} | settings), resolver), trusted=trusted)


def moved(to, status=302):
    return Answer(status=status, headers={"Location": to})


def test_passing_faults_are_tried_again_and_lasting_ones_are_not(service):
    url = service.on("/a", Answer(status=503), Answer(b"cut", drop=True), "whole")
    assert client().get(url).body == b"whole"
    with pytest.raises(StatusError, match="HTTP 404"):
        client().get(service.url + "/missing")
    with pytest.raises(StatusError, match="HTTP 500"):
        client().get(service.on("/down", Answer(status=500)))
    assert (len(service.seen("/missing")), len(service.seen("/down"))) == (1, 3)


def test_a_silent_server_times_out(service):
    with pytest.raises(NetworkError, match="timed out"):
        client(timeout=0.1, attempts=1).get(service.on("/", lambda request: service.closing.wait(30)))


def test_retry_after_is_waited_out_or_passed_on(service):
    http = client()
    http.get(service.on("/soon", Answer(status=429, headers={"Retry-After": 1}), "ok"))
    first, second = service.seen("/soon")
    assert second.time - first.time >= 1

    late = service.on("/late", Answer(status=503, headers={"Retry-After": 900}))
    for _ in range(2):
        with pytest.raises(SourceError) as caught:
            http.get(late)
        assert 800 < caught.value.retry_after <= 900
    assert len(service.seen("/late")) == 1
    assert http.get(service.url + "/soon").status == 200


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"retry-after": formatdate(NOON + 120, usegmt=True)}, 120),
        (200, {"x-rate-limit-remaining": "0", "x-rate-limit-reset": str(NOON + 300)}, 300),
        (200, {"x-rate-limit-remaining": "5", "x-rate-limit-reset": str(NOON + 300)}, None),
        (200, {"RateLimit-Remaining": "0", "RateLimit-Reset": str(NOON + 40)}, 40),
        (429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "2026-05-28T20:27:40.000000Z"}, 60),
        (200, {"X-Ratelimit-Remaining": "0.0", "X-Ratelimit-Reset": "77"}, 77),
        (429, {"retry-after": "soon"}, None),
        (429, {"retry-after": "nan"}, None),
    ],
)
def test_each_services_rate_headers_are_read_by_the_servers_clock(status, headers, wait):
    assert asked_wait(status, httpx.Headers(headers | {"date": formatdate(NOON, usegmt=True)})) == wait


@given(st.integers(1, 10_000))
def test_back_off_grows_with_jitter_up_to_its_limit(failures):
    assert min(900, 2 * 2 ** min(failures - 1, 20)) <= back_off(failures, 2, 900) <= 900
    assert len({back_off(1, 2, 900) for _ in range(5)}) > 1


def test_bodies_and_redirects_are_capped(service):
    packed = Answer(gzip.compress(b"0" * 500_000), headers={"Content-Encoding": "gzip"})
    assert len(client().get(service.on("/packed", packed)).body) == 500_000
    with pytest.raises(RefusedError, match="over 100,000 bytes"):
        client(body_limit=100_000).get(service.url + "/packed")
    with pytest.raises(RefusedError, match="redirects more than 8"):
        client().get(service.on("/loop", moved("/loop")))


def test_only_permanent_redirects_give_a_new_address(service):
    service.on("/c", "here")
    service.on("/b", moved("/c"))
    assert client().get(service.on("/a", moved("/b", 301))).moved_to == service.url + "/b"
    assert client().get(service.url + "/b").moved_to is None


def test_credentials_stay_with_their_server(service):
    with Service() as other:
        url = service.on("/", moved(other.on("/", "ok")))
        client(allow_private=["127.0.0.1"]).get(url, headers={"Authorization": "Bearer t", "X-Api-Key": "k"})
        assert not {"Authorization", "X-Api-Key"} & set(other.requests[0].headers)


def test_errors_show_no_query_password_or_header(service):
    with pytest.raises(StatusError) as status:
        client().get(service.url.replace("//", "//ada:hunter22@") + "/a?key=hunter22")
    with pytest.raises(RefusedError) as header:
        client().get(service.url, headers={"Authorization": "hunter22\nX: y"})
    assert "hunter22" not in f"{status.value} {header.value}"


@pytest.mark.parametrize(
    "ip",
    "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 "
    ":: ::1 fe80::1 fd00::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: ::7f00:1".split(),
)
def test_what_counts_as_private(ip):
    assert not is_public(ip)
    assert is_public("93.184.216.34") and is_public("2606:2800:220:1::1")


def test_a_typed_address_may_be_private_but_a_link_may_not(service):
    http, url = client(), service.on("/", "inside")
    assert http.get(url).body == b"inside"
    with pytest.raises(RefusedError, match="private address"):
        http.get(url, link=True)  # even though a connection to it is open
    with pytest.raises(RefusedError, match="private address"):
        client(trusted=False).get(url)
    with pytest.raises(RefusedError, match="not a web address"):
        http.get("ftp://127.0.0.1/", link=True)
    assert len(service.requests) == 1


def test_neither_a_redirect_nor_a_changed_answer_leads_a_link_inside():
    """127.0.0.2 is allowed, to stand in for the public internet."""
    with Service() as inside, Service("127.0.0.2") as outside:
        answers = {"news.test": ["127.0.0.2"], "inside.test": ["127.0.0.1"], "both.test": ["127.0.0.2", "127.0.0.1"]}
        lookups = []
        http = client(lambda host: lookups.append(host) or answers[host], allow_private=["127.0.0.2"])
        news = f"http://news.test:{outside.server_port}"
        outside.on("/story", "story")
        outside.on("/away", moved(f"http://inside.test:{inside.server_port}/"))
        assert http.get(news + "/story", link=True).body == b"story"
        assert lookups == ["news.test"]  # the answer that was checked is the one dialled

        for link in (True, False):
            with pytest.raises(RefusedError):
                http.get(news + "/away", link=link)
        answers["news.test"] = ["127.0.0.1"]
        for host in ("news.test", "both.test"):
            with pytest.raises(RefusedError):
                http.get(f"http://{host}:{inside.server_port}/", link=True)
        assert not inside.requests


def test_robots_txt_is_read_once_and_obeyed_also_after_a_redirect(service):
    service.on("/robots.txt", "User-agent: *\nDisallow: /\n\nUser-agent: HubBub\nDisallow: /a\nAllow: /a/open$")
    service.on("*", "page")
    service.on("/go", moved("/a/shut"))
    http = client()
    assert [http.get(service.url + path, robots=True).body for path in ("/b", "/a/open")] == [b"page"] * 2
    for path in ("/a/shut", "/go"):
        with pytest.raises(RefusedError, match=r"robots\.txt"):
            http.get(service.url + path, robots=True)
    assert len(service.seen("/robots.txt")) == 1 and not service.seen("/a/shut")


def test_a_missing_robots_txt_allows_all_and_a_failing_one_nothing(service):
    url = service.on("/page", "page")
    assert client().get(url, robots=True).status == 200
    service.on("/robots.txt", Answer(status=503))
    with pytest.raises(SourceError, match="cannot be read"):
        client().get(url, robots=True)
    assert len(service.seen("/page")) == 1


def test_a_host_gets_few_requests_at_a_time_and_its_crawl_delay(service):
    lock, active, peak = threading.Lock(), [], []

    def slow(request):
        with lock:
            active.append(request)
            peak.append(len(active))
        time.sleep(0.03)
        active.pop()
        return "ok"

    http, url = client(per_host=2), service.on("/slow", slow)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(http.get, [url] * 8))
    assert max(peak) <= 2

    service.on("/robots.txt", "User-agent: *\nCrawl-delay: 0.3")
    began = time.monotonic()
    for _ in range(3):
        http.get(service.on("/page", "page"), robots=True)
    assert service.seen("/page")[-1].time - began >= 0.6


def test_a_stop_ends_a_wait(service):
    stop = threading.Event()
    http = Http(Network(resolver=loopback_only), stop=stop)
    with pytest.raises(Stopped):
        http.get(service.on("/", lambda request: stop.set() or Answer(status=429, headers={"Retry-After": 14})))
