"""/health for load balancers, and /metrics for Prometheus."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from hubbub.errors import StoreError
from hubbub.server.callers import Space, requires
from hubbub.server.openapi import described
from hubbub.server.replies import json_reply
from hubbub.workspace import Workspace

router = APIRouter(tags=["Monitoring"])


@router.head("/health", include_in_schema=False)
@router.get(
    "/health", operation_id="health", summary="Tells whether the store answers.", openapi_extra={"security": []}
)
def health(ws: Space) -> Response:
    """It needs no key, and says nothing else."""
    try:
        ws.store.value("SELECT 1")
    except StoreError:
        return json_reply({"status": "failing", "error": "The store does not answer."}, 503)
    return json_reply({"status": "ok"})


@router.get(
    "/metrics",
    operation_id="metrics",
    dependencies=[requires("read")],
    **described("Requests, writes, sources and alerts, in Prometheus's format.", "read", media_type="text/plain"),
)
def metrics(request: Request, ws: Space) -> Response:
    text = generate_latest(request.app.state.metrics.registry) + generate_latest(_workspace_gauges(ws))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


def _workspace_gauges(ws: Workspace) -> CollectorRegistry:
    registry = CollectorRegistry()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"hubbub_{name}", about, labels, registry=registry)

    gauge("rejects", "Records that could not be read.").set(ws.store.value("SELECT count() FROM rejects"))
    signals = gauge("signals", "Signals stored.", "source")
    written = gauge("last_write_timestamp_seconds", "When a source's latest signal was stored.", "source")
    sql = (
        "SELECT toString(source) AS name, count() AS signals, max(written_at) AS latest "
        "FROM signal_rows FINAL GROUP BY source ORDER BY latest DESC LIMIT 200"
    )
    for row in ws.store.query(sql).to_pylist():
        signals.labels(row["name"]).set(row["signals"])
        written.labels(row["name"]).set(row["latest"].timestamp())
    failing = gauge("source_failing", "1 if a source's last run failed.", "source")
    lag = gauge("source_lag_seconds", "How far a source is behind.", "source")
    for source in ws.status():
        failing.labels(source["name"]).set(source["state"] == "failing")
        if source["lag"] is not None:
            lag.labels(source["name"]).set(source["lag"])
    firing = gauge("alert_firing", "1 while an alert's incident lasts.", "alert")
    for alert in ws.alerts():
        firing.labels(alert["name"]).set(alert["state"] == "firing")
    return registry
