"""What Prometheus scrapes."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from starlette.types import Scope

from hubbub.pipeline.collecting.status import COUNTS
from hubbub.pipeline.loader import Counts

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "hubbub_http_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "hubbub_http_request_seconds", "Time until a reply starts.", ["route"], registry=registry
        )
        self._pushed = Counter(
            "hubbub_pushed_records", "Records sent over HTTP, by outcome.", ["outcome"], registry=registry
        )

    def count_request(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, never the address, which may hold a key or a user's words.
        route = getattr(scope.get("route"), "path", "")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_pushed(self, counts: Counts) -> None:
        for outcome in COUNTS:
            if count := getattr(counts, outcome):
                self._pushed.labels(outcome).inc(count)
