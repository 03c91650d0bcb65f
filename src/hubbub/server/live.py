"""GET /api/live: matching signals as they are stored, as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from hubbub.errors import HubbubError
from hubbub.server.callers import Space, requires
from hubbub.server.openapi import described
from hubbub.table import Table, to_json
from hubbub.workspace import Workspace

router = APIRouter(tags=["Asking"])
_POLL_SECONDS = 0.5
_KEEP_ALIVE_SECONDS = 15
_PAGE = 500


class LatestWrite:
    """One look at the store serves all feeds, so that an idle feed costs nothing."""

    def __init__(self, ws: Workspace) -> None:
        self._ws, self._mark, self._read_at = ws, "", -_POLL_SECONDS

    async def mark(self) -> str:
        if time.monotonic() >= self._read_at + _POLL_SECONDS:
            self._read_at = time.monotonic()
            self._mark = await run_in_threadpool(self._ws.written_mark)
        return self._mark


@router.get(
    "/api/live",
    operation_id="live",
    dependencies=[requires("read")],
    **described(
        "Follows the signals that match a search, from now on.\n\n"
        "Each is a `signal` event that holds one hit as JSON. A client that connects again with "
        "`Last-Event-ID` gets those that it missed.",
        "read",
        media_type="text/event-stream",
    ),
)
def live(
    request: Request, ws: Space, q: str = "", noise: bool = False, last_event_id: Annotated[str, Header()] = ""
) -> Response:
    search = partial(ws.search, q, sort="written", count="signals", noise=noise, limit=_PAGE)
    start = last_event_id or ws.written_mark()
    hits = search(after=start)  # a bad query is an error reply, not an empty stream
    return StreamingResponse(
        _events(request, search, start, hits), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
    )


async def _events(request: Request, search: partial[Table], start: str, hits: Table) -> AsyncIterator[str]:
    state = request.app.state
    yield f"retry: 2000\nid: {start}\n\n"
    searched, sent_at = None, time.monotonic()
    try:
        while True:
            cursor = hits.about["cursor"]
            if len(hits):
                events = "\n".join(f"event: signal\ndata: {to_json(hit)}\n" for hit in hits)
                yield f"{events}id: {cursor}\n\n"
                sent_at = time.monotonic()
            while len(hits) < _PAGE:
                await asyncio.sleep(_POLL_SECONDS)
                if state.stopping.is_set():
                    return
                await request.state.identify_again()  # a revoked key ends its feeds
                if time.monotonic() > sent_at + _KEEP_ALIVE_SECONDS:
                    yield ": still here\n\n"
                    sent_at = time.monotonic()
                if (mark := await state.latest_write.mark()) != searched:
                    searched = mark
                    break
            hits = await run_in_threadpool(search, after=cursor)
    except (HTTPException, HubbubError) as error:
        yield f"event: error\ndata: {to_json({'error': getattr(error, 'detail', str(error))})}\n\n"
