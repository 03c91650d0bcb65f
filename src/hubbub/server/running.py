"""Runs the server: until Ctrl-C for the command line, or from a thread for a program."""

import errno
import gc
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import uvicorn

from hubbub.errors import HubbubError
from hubbub.server.app import create_app
from hubbub.workspace import Workspace

_EVERYWHERE = ("0.0.0.0", "::")
_SECONDS_TO_FINISH = 10


@dataclass(frozen=True)
class Served:
    ws: Workspace
    url: str
    thread: threading.Thread

    def login_url(self, path: str = "/") -> str:
        return self.ws.login_link(self.ws.settings.server.public_url.rstrip("/") or self.url, path)


def serve(
    ws: Workspace,
    host: str | None = None,
    port: int | None = None,
    *,
    path: str = "/",
    open_browser: bool = False,
    collect: bool = True,
) -> None:
    """Prints an address that is already logged in, and serves until interrupted."""
    try:
        with running(ws, host or ws.settings.server.host, port, collect=collect) as served:
            _collect_garbage_less_often()
            link = served.login_url(path)
            print(f"Serving {ws.folder} at {served.url}. Ctrl-C stops it.", file=sys.stderr)
            print("This address logs you in:", file=sys.stderr, flush=True)
            print(link, flush=True)
            if open_browser:
                webbrowser.open(link)
            # Not `join`: once that is interrupted, Python takes the thread for ended and never waits for it.
            while served.thread.is_alive():
                time.sleep(1)
    except KeyboardInterrupt:
        return
    raise HubbubError("The server stopped unexpectedly.")


def _collect_garbage_less_often() -> None:
    """A batch of signals is many short-lived objects, and scanning them took a third of a write's time."""
    gc.freeze()
    gc.set_threshold(200_000, 10, 10)


@contextmanager
def running(ws: Workspace, host: str = "127.0.0.1", port: int | None = 0, *, collect: bool = False) -> Iterator[Served]:
    """Port 0 is any free one. None is the one in the settings, or a free one if that is taken."""
    with listen(host, port, ws.settings.server.port) as listener:
        app = create_app(ws, (socket.gethostname(),) if host in _EVERYWHERE else (host,))
        config = uvicorn.Config(
            app,
            access_log=False,  # addresses hold login tokens and the keys of saved queries
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        server = uvicorn.Server(config)
        shown = "127.0.0.1" if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
        url = f"http://{shown}:{listener.getsockname()[1]}"
        ws.store.state.put("server", "address", url)
        thread = threading.Thread(target=server.run, args=([listener],), name="server", daemon=True)
        thread.start()
        try:
            with ws.collector() if collect else nullcontext():
                yield Served(ws, url, thread)
        finally:
            app.state.stopping.set()
            server.should_exit = True
            thread.join()


def listen(host: str, port: int | None, usual_port: int = 0) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    wanted = usual_port if port is None else port
    try:
        listener = socket.create_server((host, wanted), family=family, backlog=2048)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise HubbubError(f"Cannot listen on {host}, port {wanted}: {error.strerror}") from None
        if port is None:
            return listen(host, 0)
        raise HubbubError(f"Port {port} is in use. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
