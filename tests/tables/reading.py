"""Reads a table given as text or bytes, the way that `hubbub ingest` does, without a store."""

import io
import json
from dataclasses import dataclass

import pyarrow as pa

from hubbub.signal import Reject, table_signals
from hubbub.sources.files import read_stream
from hubbub.sources.options import ReadOptions


@dataclass
class Result:
    signals: list
    rejects: list

    @classmethod
    def of(cls, records):
        records = list(records)
        tables = [record for record in records if isinstance(record, pa.Table)]
        signals = [signal for table in tables for signal in table_signals(table)]
        return cls(signals, [record for record in records if isinstance(record, Reject)])

    def each(self, name):
        assert not self.rejects
        return [getattr(signal, name) for signal in self.signals]

    @property
    def times(self):
        return [time.strftime("%Y-%m-%d %H:%M") for time in self.each("time")]

    @property
    def content(self):
        names = ("id", "type", "time", "text", "author", "tags", "metrics")
        return list(zip(*map(self.each, names), strict=True))

    @property
    def refusal(self):
        assert not self.signals
        (reject,) = self.rejects
        return reject.cause


def read(content, name="table.csv", **options):
    if not isinstance(content, str | bytes):
        content, name = json.dumps(content), name.replace(".csv", ".json")
    data = content.encode() if isinstance(content, str) else content
    return Result.of(read_stream(io.BytesIO(data), name, ReadOptions(**options)))


def workbook(**sheets):
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()
