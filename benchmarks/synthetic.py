"""Invented posts with their analysis, made inside ClickHouse so that millions load in a minute or two.

Words, names, topics and authors follow Zipf's law, with tails as long as those of real posts.
`delay` is in a tenth of the posts, `refund` in a hundredth, and the phrase `signal failure` in one in 500.
One post in 20 is a copy of another, and one in 200 states a fact.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from hubbub import Workspace

WORDS, NAMES, TOPICS, AUTHORS = 300_000, 200_000, 100_000, 500_000
TOPIC_WORDS = "delay staff seat ticket wifi refund luggage food toilet app fare platform".split()
_AT_ONCE = 250_000
Stores = Annotated[Path | None, typer.Option(help="A folder that keeps the invented stores, for later runs to reuse.")]

_SPELLINGS = f"""
(n -> arrayStringConcat(arrayMap(
    d -> substring('babedidofukakelilomumaneniporuratesisovu', 1 + 2 * (intDiv(n, toUInt32(pow(20, d))) % 20), 2),
    range(toUInt8(log(n) / log(20)) + 1)))) AS spelt,
(n -> ['organization', 'person', 'place', 'organization', 'product'][1 + n % 5]) AS type_of,
((n, long) -> concat(type_of(n), ':', initcap(spelt(n + 400)), if(long, ' Group', ''))) AS name_key,
(n -> if(n <= {len(TOPIC_WORDS)}, {TOPIC_WORDS}[n], spelt(n + 400))) AS topic_of
"""
_POSTS = """
INSERT INTO signal_rows (
    id, source, type, time, received_at, written_at, text, author, lang, tags, metrics, lat, lon, country,
    sentiment, score, intents, noise, fingerprint,
    entities.key, entities.text, entities.type, entities.sentiment, entities.salience,
    topics.key, topics.text, topics.sentiment, facts.type, facts.status, facts.roles, facts.mentions)
WITH {spellings},
    (salt -> cityHash64(number, salt, {seed}) % 1000003 / 1000003) AS chance,
    ((size, salt) -> toUInt32(pow(size, chance(salt)))) AS zipf,
    (salt -> ['negative', 'neutral', 'neutral', 'positive'][1 + cityHash64(number, salt, {seed}) % 4]) AS tone,
    (SELECT groupArray(spelt(number + 20)) FROM numbers({words})) AS vocabulary,
    (SELECT groupArray(name_key(intDiv(number, 2) + 1, number % 2)) FROM numbers({names} * 2)) AS keys,
    (SELECT groupArray(topic_of(number + 1)) FROM numbers({topics})) AS subjects,
    arrayMap(i -> zipf({names}, 100 + i), range(toUInt8(chance(1) * 4))) AS named,
    arrayMap((n, i) -> keys[2 * n - (chance(200 + i) < 0.8)], named, arrayEnumerate(named)) AS entity_keys,
    arrayMap(i -> subjects[zipf({topics}, 300 + i)], range(toUInt8(chance(2) * 4))) AS topic_keys,
    arrayMap(key -> splitByChar(':', key)[2], entity_keys) AS entity_texts,
    fromUnixTimestamp64Micro(toInt64({start} + number * {gap}), 'UTC') AS sent,
    zipf(2000, 3) AS town,
    range(length(named) > 1 AND chance(13) < 0.01) AS stated
SELECT
    concat('invented:', toString(cityHash64(number, {seed}))),
    ['twitter', 'twitter', 'bluesky', 'mastodon', 'reddit'][1 + toUInt8(chance(4) * 5)], 'post', sent, sent, sent,
    arrayStringConcat(arrayConcat(
        arrayMap(i -> vocabulary[zipf({words}, 400 + i)], range(8 + toUInt8(chance(5) * 16))), entity_texts,
        arrayFilter((word, share) -> chance(word) < share, ['delay', 'refund', 'signal failure'], [0.1, 0.01, 0.002])
    ), ' '),
    concat('user', toString(zipf({authors}, 6))), ['en', 'en', 'en', 'es', 'pt'][1 + toUInt8(chance(7) * 5)],
    map('line', [concat('Line ', toString(zipf(30, 8)))]), map('followers', toFloat64(zipf(100000, 9))),
    if(chance(10) < 0.3, cityHash64(town) % 9000 / 100 - 30, NULL),
    if(chance(10) < 0.3, cityHash64(town, 1) % 26000 / 100 - 120, NULL),
    if(chance(10) < 0.3, ['GB', 'US', 'ES', 'BR', 'AU'][1 + town % 5], ''),
    tone(11), transform(tone(11), ['negative', 'positive'], [-0.8, 0.8], 0.0),
    if(tone(11) = 'negative', ['complaint'], []), if(chance(12) < 0.02, 'spam', ''),
    cityHash64(if(chance(14) < 0.05, zipf(10000, 15), number)),
    entity_keys, entity_texts, arrayMap(n -> type_of(n), named),
    arrayMap(i -> tone(500 + i), arrayEnumerate(named)), arrayMap(n -> 0.5, named),
    topic_keys, topic_keys, arrayMap(i -> tone(600 + i), arrayEnumerate(topic_keys)),
    arrayMap(n -> 'acquisition', stated), arrayMap(n -> 'done', stated),
    arrayMap(n -> map('buyer', entity_texts[1], 'target', entity_texts[2]), stated),
    arrayMap(n -> map('buyer', 0, 'target', 1), stated)
FROM numbers({first}, {count})
"""
_LEDGER = "INSERT INTO ledger (id, type, time, written_at) SELECT id, type, time, written_at FROM signal_rows"
# Each name has a short and a long spelling, and every tenth topic is filed under a commoner one.
_NAMES = f"""
INSERT INTO name_keys (block, key, name, ticker)
WITH {_SPELLINGS}, intDiv(number, 2) + 1 AS n
SELECT spelt(n + 400), name_key(n, number % 2) AS key, initcap(spelt(n + 400)),
    if(type_of(n) = 'organization' AND n < 5000, upper(spelt(n + 400)), '')
FROM numbers({2 * NAMES}) WHERE key IN (SELECT arrayJoin(entities.key) FROM signal_rows)
"""
_TOPICS = f"""
INSERT INTO topic_keys (block, key, topic_group)
WITH {_SPELLINGS}, number + 1 AS n
SELECT topic_of(n), topic_of(n) AS key, topic_of(if(n % 10 = 0 AND n > 10, intDiv(n, 100) * 10 + 1, n))
FROM numbers({TOPICS}) WHERE key IN (SELECT arrayJoin(topics.key) FROM signal_rows)
"""


def fill(ws: Workspace, posts: int = 3_000_000, days: int = 90, seed: int = 0) -> None:
    """Fills an empty workspace with posts that are spread evenly over the days up to now."""
    store = ws.create().store
    start = int((datetime.now(UTC) - timedelta(days)).timestamp() * 1e6)
    sizes = {"words": WORDS, "names": NAMES, "topics": TOPICS, "authors": AUTHORS}
    shared = sizes | {"spellings": _SPELLINGS, "seed": seed, "start": start, "gap": days * 86_400e6 / posts}
    for first in range(0, posts, _AT_ONCE):
        store.command(_POSTS.format(first=first, count=min(_AT_ONCE, posts - first), **shared))
    for statement in (_LEDGER, _NAMES, _TOPICS):
        store.command(statement)


@contextmanager
def filled_folder(posts: int, stores: Path | None) -> Iterator[Path]:
    """A workspace of that many posts, to use up. With `stores`, it is a copy of one that is kept there."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, kept = Path(scratch, "workspace"), stores and stores / str(posts)
        if kept and kept.exists():
            shutil.copytree(kept, folder, symlinks=True)
        else:
            with Workspace(folder) as ws:
                fill(ws, posts)
                ws.fields()
            if kept:
                shutil.copytree(folder, kept, symlinks=True)
        yield folder
