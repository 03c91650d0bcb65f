"""Invented samples, and a short way to read them."""

import io
import json
import tarfile
import zipfile

import pyarrow as pa

from hubbub.signal import Deletion, Reject, Signal
from hubbub.sources.files import read_paths, read_stream
from hubbub.sources.options import ReadOptions


class Read:
    def __init__(self, records):
        records = list(records)
        self.signals = [record for record in records if isinstance(record, Signal)]
        self.deletions = [record for record in records if isinstance(record, Deletion)]
        self.rejects = [record for record in records if isinstance(record, Reject)]
        self.rows = [row for record in records if isinstance(record, pa.Table) for row in record.to_pylist()]
        self.ids = [signal.id for signal in self.signals]

    @property
    def only(self):
        assert (len(self.signals), self.rejects, self.rows) == (1, [], [])
        return self.signals[0]

    @property
    def cause(self):
        (reject,) = self.rejects
        return reject.cause


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def read(content, name="sample", **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    data = content.encode() if isinstance(content, str) else content
    return Read(read_stream(Pipe(data), name, ReadOptions(**options)))


def read_path(*paths, **options):
    return Read(read_paths([str(path) for path in paths], ReadOptions(**options)))


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def tweet(number, text="The tram was on time", **fields):
    return {
        "id": number,
        "id_str": str(number),
        "created_at": "Tue Mar 03 08:15:00 +0000 2026",
        "text": text,
        "user": {"id_str": "7", "screen_name": "ada", "followers_count": 12, "location": "Tarrowin"},
        **fields,
    }


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
