"""Invented signals that try each table and each awkward kind of value."""

import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from hubbub.export import star
from hubbub.signal import Location, Signal, Stated

START = datetime(2026, 3, 3, 22, 30, tzinfo=UTC)
LONG_ID = "twitter:1900000000000000001"
AWKWARD = [
    '=HYPERLINK("http://example.invalid","x")',
    "  +1 for the café, São Paulo 🚆",
    'tab\there, "quotes", back\\slash \\N\nand a new line\r\n',
    "<r><t>markup</r>",
    "'); DROP TABLE signals; -- 100%s",
]


def post(number, text="The wifi was terrible", **fields):
    given = {"source": "twitter", "type": "post", "time": START + timedelta(hours=number), "author": "ada_quill"}
    return Signal(**{"id": f"twitter:{number}", "text": text, **given, **fields})


def signals():
    deal = Stated(
        [("organization", "Acme Rail"), ("organization", "Oranges Inc")],
        [("acquisition", {"buyer": "Acme Rail", "target": "Oranges Inc", "price": "a lot"})],
    )
    return [
        post(
            0,
            "@bo_marsh 🚆 see https://example.invalid/bo then the wifi was terrible, the staff were rude #late",
            id=LONG_ID,
            url="https://example.invalid/ada_quill/status/1900000000000000001",
            tags={"line": ["North", "South"], "author_id": ["7700000000000000007"], "mention": ["bo_marsh"]},
            metrics={"followers": 12.5},
            location=Location(51.5, -0.12),
        ),
        *(post(number, text) for number, text in enumerate(AWKWARD, 1)),
        post(30, "My luggage is lost again", location=Location(40.42, -3.7), source="reddit", id="reddit:t1_a"),
        post(80, "A deal was struck.", id="news:1", source="news", type="article", title="A deal", stated=deal),
        Signal(
            id="ticks:1", source="ticks", type="tick", time=START, tags={"symbol": ["ACM"]}, metrics={"close": 1.25}
        ),
    ]


class Destination:
    """A database, with a prefix that no other test has."""

    def __init__(self, url):
        self.url, self.prefix = url, f"t{uuid.uuid4().hex[:8]}_"
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)

    def export(self, ws, *query, **options):
        done = ws.export(self.url, *query, prefix=self.prefix, **options)
        return {row["table"]: (row["written"], row["removed"]) for row in done}

    def rows(self, sql):
        """A table's name is written with $ in front."""
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(sql.replace("$", self.prefix)))
            return [tuple(row) for row in result] if result.returns_rows else None

    def contents(self):
        return {table.name: sorted(self.rows(f"SELECT * FROM ${table.name}"), key=repr) for table in star.TABLES}

    def assert_equals_a_first_export(self, ws, *query, **options):
        fresh = Destination(self.url)
        fresh.export(ws, *query, **options)
        assert self.contents() == fresh.contents()


def sqlite_rows(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()
