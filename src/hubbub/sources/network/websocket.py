"""A WebSocket that is only listened to."""

import time
from collections.abc import Iterator

import httpcore
import httpx
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.http11 import Response
from websockets.protocol import State
from websockets.uri import parse_uri

from hubbub.sources.network.client import Http
from hubbub.sources.network.errors import NetworkError, StatusError
from hubbub.sources.network.reply import Reply, address
from hubbub.sources.network.waits import asked_wait

_TICK = 0.5
_CHUNK = 1 << 16
_LARGEST_MESSAGE = 5_000_000
_DATA = (Opcode.TEXT, Opcode.BINARY, Opcode.CONT)


def messages(http: Http, url: str) -> Iterator[list[bytes]]:
    """The messages that each read from the socket completes; none when half a second passes quietly.

    Ends when the server closes in good order. Nothing is read ahead, so a slow consumer slows the server.
    """
    protocol = ClientProtocol(parse_uri(url), max_size=_LARGEST_MESSAGE)
    request = protocol.connect()
    request.headers["User-Agent"] = http.settings.user_agent
    protocol.send_request(request)
    timeout = http.settings.timeout
    parts: list[bytes] = []
    quiet_since, pinged = time.monotonic(), False
    with http.network.connect(httpx.URL(url), http.trusted) as stream:
        while True:
            http.sleep(0)
            for data in filter(None, protocol.data_to_send()):
                stream.write(data, timeout)
            try:
                data = stream.read(_CHUNK, _TICK)
            except httpcore.ReadTimeout:
                quiet = time.monotonic() - quiet_since
                if quiet > 2 * timeout:
                    raise
                if protocol.state is State.OPEN:
                    if quiet > timeout and not pinged:
                        protocol.send_ping(b"")
                        pinged = True
                    yield []
                continue
            protocol.receive_data(data) if data else protocol.receive_eof()
            whole = []
            for event in protocol.events_received():
                if not isinstance(event, Frame):
                    _require_accepted(event, url)
                elif event.opcode in _DATA:
                    parts.append(bytes(event.data))
                    if event.fin:
                        whole.append(b"".join(parts))
                        parts.clear()
            if whole:
                yield whole
            quiet_since, pinged = time.monotonic(), False
            if (close := protocol.close_rcvd) and close.code in (1000, 1001, 1005):
                return
            if fault := close or protocol.handshake_exc or protocol.parser_exc or not data:
                raise NetworkError(f"The stream of {address(url)} broke off: {fault}.", "hubbub reconnects.")


def _require_accepted(response: object, url: str) -> None:
    if isinstance(response, Response) and response.status_code != 101:
        headers = httpx.Headers(list(response.headers.raw_items()))
        reply = Reply(response.status_code, headers, bytes(response.body or b""), url)
        raise StatusError(reply, asked_wait(reply.status, headers))
