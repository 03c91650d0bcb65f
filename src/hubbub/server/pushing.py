"""POST /api/signals."""

import asyncio
import zlib
from concurrent.futures import Future

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from hubbub.errors import LimitError, UsageError
from hubbub.pipeline.loader import Counts
from hubbub.server.callers import requires
from hubbub.server.openapi import described, schema_of
from hubbub.signal import Record, Reject
from hubbub.sources.pushed import Push, PushedEvent, PushedSignal
from hubbub.workspace import Workspace

router = APIRouter(tags=["Ingesting"])
# Reading a body this small takes less time than handing it to a thread.
_SMALL_BODY = 4096
_LONGEST_SOURCE = 200


class Refused(msgspec.Struct):
    position: str
    cause: str


class Receipt(msgspec.Struct, omit_defaults=True):
    """What became of the records. All but the rejected are on disk."""

    new: int
    updated: int
    known: int
    deleted: int
    rejected: int
    rejects: list[Refused]
    error: str = ""


def receipt_reply(counts: Counts, rejects: list[Reject]) -> Response:
    """200 if anything was taken, since a retry of the whole would mend nothing; else 400."""
    taken = (counts.new, counts.updated, counts.known, counts.deleted)
    receipt = Receipt(*taken, counts.rejected, [Refused(reject.position, reject.cause) for reject in rejects])
    if rejects and not any(taken):
        receipt.error = f"{rejects[0].position}: {rejects[0].cause}"
    return Response(msgspec.json.encode(receipt), 400 if receipt.error else 200, media_type="application/json")


def _request_description() -> dict[str, object]:
    record = {"anyOf": [schema_of(PushedSignal), schema_of(PushedEvent)]}
    example = {"id": "t-1", "time": "2026-03-03T16:05:00Z", "tags": {"symbol": "ACME"}, "metrics": {"bid": 12.5}}
    text = {"type": "string", "maxLength": _LONGEST_SOURCE}
    return {
        "parameters": [
            {"name": "source", "in": "query", "schema": text, "description": "Default: the key's name."},
            {
                "name": "Idempotency-Key",
                "in": "header",
                "schema": {"type": "string"},
                "description": "Any text that is unique to this batch. It makes a retry safe for records with no id.",
            },
        ],
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {
                    "schema": {"anyOf": [record, {"type": "array", "items": record}]},
                    "example": example,
                },
                "application/x-ndjson": {"schema": {"type": "string"}},
            },
        },
    }


@router.post(
    "/api/signals",
    operation_id="push_signals",
    dependencies=[requires("write")],
    openapi_extra=_request_description(),
    **described(
        "Stores one signal, an array of them or JSON Lines.\n\n"
        "It answers once they are on disk, and names each record that it could not read.",
        "write",
        Receipt,
    ),
)
async def push_signals(request: Request) -> Response:
    ws: Workspace = request.app.state.workspace
    source = request.query_params.get("source") or request.state.caller.name
    if len(source) > _LONGEST_SOURCE:
        raise UsageError(f"A source's name has at most {_LONGEST_SOURCE} characters.")
    push = Push(source, ws.settings.timezone, request.headers.get("idempotency-key", ""))
    body, encoding = await request.body(), request.headers.get("content-encoding", "identity").lower()
    if encoding != "identity":
        body = await run_in_threadpool(_unpacked, body, encoding, ws.settings.server.max_body_mb)
    small = len(body) <= _SMALL_BODY
    records = push.read(body) if small else await run_in_threadpool(push.read, body)
    if small and not any(map(ws.enrichers.wants, records)):
        written = ws.group_commit.submit(records)
    else:
        written = await run_in_threadpool(_enrich_and_submit, ws, records)
    # A caller that hangs up must not cancel a commit that others share.
    counts = await asyncio.shield(asyncio.wrap_future(written))
    request.app.state.metrics.count_pushed(counts)
    unread = [record for record in records if isinstance(record, Reject)]
    unstored = [reject for reject in counts.rejects if not reject.position.startswith("record ")]
    return receipt_reply(counts, unread + unstored)


def _enrich_and_submit(ws: Workspace, records: list[Record]) -> Future[Counts]:
    return ws.group_commit.submit(list(ws.enrichers(records)))


def _unpacked(body: bytes, encoding: str, most_mb: int) -> bytes:
    if encoding != "gzip":
        raise HTTPException(415, "Send the body as it is, or with Content-Encoding: gzip.")
    unpacking = zlib.decompressobj(wbits=31)
    try:
        plain = unpacking.decompress(body, most_mb * 1_000_000)
    except zlib.error:
        raise UsageError("The body is not gzip, though its Content-Encoding says so.") from None
    if unpacking.unconsumed_tail:
        raise LimitError(f"Unpacked, the body is over the limit of {most_mb} MB. Send it in parts.")
    if not unpacking.eof or unpacking.unused_data:
        raise UsageError("The body is not one whole gzip stream.")
    return plain
