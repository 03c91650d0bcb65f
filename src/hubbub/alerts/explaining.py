"""What drove an alert: the topics, places and names that changed, and posts that show it."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from hubbub.alerts.events import Driver, Event
from hubbub.alerts.rules import DAY, Rule
from hubbub.alerts.subjects import Asker, Measure, Search, Sql, Subject, moment
from hubbub.errors import HubbubError
from hubbub.query.syntax import all_of, clause

log = logging.getLogger(__name__)
EXAMPLES = 3
_FIELDS = ("topic", "place", "location", "organization", "person", "product", "hashtag")
_PER_FIELD = 3
_DRIVERS = 8
_SOURCES_LEFT_OUT = 50


def explain(asker: Asker, rule: Rule, subject: Subject, event: Event, cold: Sequence[str] = ()) -> None:
    """Fills in the event. `cold` sources did not count towards it."""
    if isinstance(subject, Sql):
        return
    left_out = " ".join(f"-{clause('source', source)}" for source in cold[:_SOURCES_LEFT_OUT])
    event.q = all_of(subject.q, left_out)
    if event.kind == "fired" and rule.when != "silence":
        try:
            _add_evidence(asker, rule, subject, event, event.q)
        except HubbubError as error:  # the notice matters more than its reasons
            log.warning("Alert %s goes without what drove it: %s", rule.name, error)


def _add_evidence(asker: Asker, rule: Rule, subject: Search | Measure, event: Event, q: str) -> None:
    view = {"q": q, "noise": subject.noise, "count": "signals"}
    if rule.when == "drop" and subject.unit:
        event.drivers = _fallen(asker, view, event)
        return
    view |= _period(event.since, event.time)
    if rule.when != "match" or (event.value or 0) > EXAMPLES:
        event.drivers = _risen(asker, view)
    if not event.examples:
        searches = [*(all_of(q, driver.clause) for driver in event.drivers[:1]), q]
        event.examples = _varied(hit for one in searches for hit in asker.search(**view | {"q": one}))


def _period(since: float, until: float) -> dict[str, str]:
    return {"since": moment(since + 1e-6).isoformat(), "until": moment(until + 1).isoformat()}


def _risen(asker: Asker, view: dict[str, Any]) -> list[Driver]:
    """Against the window before."""
    drivers: dict[str, Driver] = {}
    with ThreadPoolExecutor(4) as pool:
        facets = list(pool.map(partial(asker.top, **view, by="change", limit=_PER_FIELD), _FIELDS))
    for field, rows in zip(_FIELDS, facets, strict=True):
        for row in rows:
            if row["count"] >= max(2, 1.5 * row["previous"]):
                driver = Driver(field, row["value"], row["count"], row["previous"], row["clause"])
                drivers.setdefault(driver.value.casefold(), driver)
    return sorted(drivers.values(), key=lambda driver: driver.previous - driver.count)[:_DRIVERS]


def _fallen(asker: Asker, view: dict[str, Any], event: Event) -> list[Driver]:
    """Against the same time a day earlier."""
    drivers = []
    for field in ("source", "topic", "location"):
        now = asker.top(field, **view, **_period(event.since, event.time), limit=200)
        counts = {row["value"]: row["count"] for row in now}
        drivers += [
            Driver(field, row["value"], counts.get(row["value"], 0), row["count"], row["clause"])
            for row in asker.top(field, **view, **_period(event.since - DAY, event.time - DAY), limit=_PER_FIELD)
            if row["count"] >= max(2, 1.5 * counts.get(row["value"], 0))
        ]
    return sorted(drivers, key=lambda driver: driver.count - driver.previous)[:_DRIVERS]


def _varied(hits: Iterable[dict[str, Any]]) -> dict[str, float]:
    """One for each author."""
    chosen: dict[str, dict[str, Any]] = {}
    for hit in hits:
        chosen.setdefault(hit["author"] or hit["id"], hit)
        if len(chosen) == EXAMPLES:
            break
    return {hit["id"]: hit["time"].timestamp() for hit in chosen.values()}
