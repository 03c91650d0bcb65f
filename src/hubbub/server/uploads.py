"""POST /api/files: whatever `hubbub ingest` reads, sent as its bytes."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Form, Request, Response, UploadFile

from hubbub.pipeline.loader import Counts
from hubbub.server.callers import Space, requires
from hubbub.server.openapi import described
from hubbub.server.pushing import Receipt, receipt_reply
from hubbub.signal import Record
from hubbub.sources.files import read_stream
from hubbub.sources.options import ReadOptions
from hubbub.workspace import Workspace

router = APIRouter(tags=["Ingesting"])
Setting = Annotated[str | None, Form(max_length=200)]


def load_files(ws: Workspace, files: list[UploadFile], source: str | None = None, **options: Any) -> Counts:
    """A file's name labels its signals, and is never a path."""
    reading = ReadOptions(zone=ws.settings.timezone, source=source or None, **options)

    def records() -> Iterator[Record]:
        for file in files:
            name = PureWindowsPath(file.filename or "").name or "upload"
            yield from read_stream(file.file, name, reading)

    return ws.put(records())


@router.post(
    "/api/files",
    operation_id="upload_files",
    dependencies=[requires("write")],
    **described(
        "Reads, analyses and stores files of posts, tables or documents.\n\n"
        "The other fields are the options of `hubbub ingest`. All rejects are in the `rejects` view.",
        "write",
        Receipt,
    ),
)
def upload_files(
    request: Request,
    ws: Space,
    file: Annotated[list[UploadFile], File()],
    source: Setting = None,
    dataset: Setting = None,
    id: Setting = None,
    time: Setting = None,
    text: Setting = None,
    tag: Annotated[list[str] | None, Form()] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Form()] = None,
    decimal: Annotated[Literal[".", ","] | None, Form()] = None,
    encoding: Setting = None,
) -> Response:
    columns = {"dataset": dataset, "id": id, "time": time, "text": text, "tags": tuple(tag or ())}
    counts = load_files(ws, file, source, date_order=date_order, decimal=decimal, encoding=encoding, **columns)
    request.app.state.metrics.count_pushed(counts)
    return receipt_reply(counts, counts.rejects)
