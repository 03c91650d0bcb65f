"""The parsers that hubbub wrote itself, as targets for fuzzing. Any input may be refused, but only as a HubbubError."""

import io
import json
import tempfile
from contextlib import suppress
from pathlib import Path

from hubbub.errors import HubbubError
from hubbub.pipeline.batching import batches
from hubbub.query.formulas import parse_formula
from hubbub.query.syntax import parse
from hubbub.sources.files import read_stream
from hubbub.sources.options import ReadOptions
from hubbub.sources.pushed import Push
from hubbub.sources.tables.mapping import read_mapping
from hubbub.text.rules.rulebook import Rulebook

_SCRATCH = tempfile.TemporaryDirectory()
SCRATCH = Path(_SCRATCH.name)
USER = {"id_str": "7", "screen_name": "demo", "followers_count": 5, "location": "Leeds"}
PAYLOADS = [
    {"id_str": "5", "full_text": "Bus #rare", "created_at": "Tue Mar 03 08:15:00 +0000 2026", "user": USER,
     "coordinates": {"coordinates": [1.5, 2.5]}, "entities": {"hashtags": [{"text": "rare"}], "urls": []}},
    {"data": [{"id": "5", "text": "Bus", "author_id": "7", "edit_history_tweet_ids": ["4", "5"],
               "created_at": "2026-03-03T08:15:00Z"}], "includes": {"users": [{"id": "7", "username": "demo"}]}},
    {"did": "did:plc:a", "time_us": 1772525700000000, "kind": "commit", "commit": {"operation": "create", "rkey": "k",
     "collection": "app.bsky.feed.post", "record": {"text": "Bus", "createdAt": "2026-03-03T08:15:00Z"}}},
    {"id": "1", "uri": "https://a.example/1", "content": "<p>Bus</p>", "created_at": "2026-03-03T08:15:00Z",
     "account": {"acct": "demo", "id": "7"}, "tags": [{"name": "bus"}], "spoiler_text": ""},
    {"kind": "Listing", "data": {"children": [
        {"kind": "t1", "data": {"name": "t1_a", "body": "Bus", "created_utc": 1e9}}]}},
    {"data": [{"id": "1_2", "message": "Bus", "created_time": "2021-07-09T19:09:52+0000", "message_tags": {"0": []}}]},
    {"time": "3 Mar 2026 9:30am EDT", "price": "1,234.5", "site": {"lat": 1, "lon": 2}, "tags": ["a", "b"]},
]  # fmt: skip


def query(data):
    parse(data.decode(errors="replace"))


def formula(data):
    parse_formula(data.decode(errors="replace"))


def rules(data):
    (SCRATCH / "pack").mkdir(exist_ok=True)
    (SCRATCH / "pack" / "pack.toml").write_bytes(data)
    Rulebook([SCRATCH / "pack"])


def mapping(data):
    (SCRATCH / "mapping.toml").write_bytes(data)
    read_mapping(SCRATCH / "mapping.toml")


def pushed(data):
    for batch in batches(Push("api", "UTC").read(data)):
        batch.signals()


def payload(data):
    for batch in batches(read_stream(io.BufferedReader(io.BytesIO(data)), "input", ReadOptions())):
        batch.signals()


SEEDS = {
    query: ['(late OR "air con"~2) AND -lang:es pre* tpyo~1 score:[-1 TO 0} near:"1,2,3km" #tag $BA f:>=3'],
    formula: ['rolling(avg(close, "ticker:MCD"), 7) / -lag(count(), 2) ^ 2 + percentile(x, 95)'],
    rules: [
        '[entities.station]\nCentral = ["ctl"]\n[words]\nbuy = "buy(s|ing), bought"\n'
        '[[fields]]\nname = "ref"\nregex = "[A-Z]{2}\\\\d+"\n'
        '[[facts]]\ntype = "deal"\nneeds = ["buyer"]\n'
        'patterns = "{buyer: <organization>} ([@buy] | took over)? !ADJ {target: <organization>|NOUN+}"\n'
    ],
    mapping: ['records = "$.data[*]"\nid = "$.id"\ntext = ["$.a", "$..b"]\n[tags]\nk = "$.t[?@.x > 1].name"\n'],
    pushed: [
        '[{"id": "1", "time": "2026-03-03", "text": "Bus", '
        '"tags": {"a": ["b", 1]}, "metrics": {"c": 1.5}, "lat": 1, "lon": 2}]',
        '{"EventTime": "4:05 PM - 3 Mar 2026", '
        '"Tags": [{"Site": {"Lat": -33.9, "Lon": 151.2}}], "Values": [{"Bid": 1}]}',
    ],
    payload: [
        *map(json.dumps, PAYLOADS),
        'Prices\n\nDate;Close;Note\n25/04/2026;1,5;"a ""b"""\n03/04/2026;2,5;c\n',
        "<rss><channel><item><title>A & B</title>"
        "<pubDate>Tue, 03 Mar 2026 08:15:00 +1100</pubDate></item></channel></rss>",
        '<rows><row id="1"><time>2026-03-03</time><text>Bus</text></row><row id="2"><text>Tram</text></row></rows>',
    ],
}
TARGETS = {target.__name__: target for target in SEEDS}


def feed(target, data):
    with suppress(HubbubError):
        target(data)
