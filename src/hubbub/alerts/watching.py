"""Checks rules against the present, and records what they have to say."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hubbub.alerts import events
from hubbub.alerts.destinations import Destination, named_by
from hubbub.alerts.events import Event
from hubbub.alerts.explaining import EXAMPLES, explain
from hubbub.alerts.judging import Readings, Verdict, judge
from hubbub.alerts.origins import Origins
from hubbub.alerts.rules import Rule
from hubbub.alerts.subjects import Asker, Matches, Measure, Search, Sql, Subject, moment, subject_of
from hubbub.errors import HubbubError, UsageError
from hubbub.settings import Settings
from hubbub.table import Row

_KNOWN_ROWS = "alert rows"
# Windows move on even when nothing is written.
_IDLE_SECONDS = 10
_BUSY_SECONDS = 1
# A rule rests this many times as long as its last check took, so that alerts cannot starve the store.
_REST = 3
_ORIGINS_REST = 20


@dataclass
class _Checked:
    rule: Rule
    # The last write that it has seen, in microseconds.
    mark: int = 0
    at: float = -math.inf
    took: float = 0.0
    fault: str = ""


class Watcher:
    """Holds nothing that matters across a restart: the events in the store are the state."""

    def __init__(self, asker: Asker, collected: Callable[[], set[str]]) -> None:
        self._asker, self._store, self._collected = asker, asker.store, collected
        self._checked: dict[str, _Checked] = {}
        self._mark = 0
        self._origins, self._origins_mark, self._origins_until = Origins({}, {}), -1, 0.0

    def check(self, rules: Mapping[str, Rule], settings: Settings, now: float | None = None) -> list[Event]:
        """With `now`, every rule is checked; otherwise those that are due. One rule's fault does not stop the rest."""
        found = []
        with self._store.lock("alerts"):
            self._catch_up(fully=now is not None)
            self._checked = {
                name: known if (known := self._checked.get(name)) and known.rule == rule else _Checked(rule)
                for name, rule in rules.items()
                if not rule.off
            }
            due = [one for one in self._checked.values() if now is not None or self._is_due(one)]
            latest = events.latest(self._store) if due else {}
            for one in due:
                started, one.fault = time.monotonic(), ""
                try:
                    if event := self._check(one, _last(one.rule, latest), settings, now or time.time()):
                        found.append(event)
                except HubbubError as error:
                    one.fault = str(error)
                one.at = time.monotonic()
                one.took = 0 if found and found[-1].alert == one.rule.name else one.at - started
        return found

    @property
    def faults(self) -> dict[str, str]:
        return {name: one.fault for name, one in self._checked.items() if one.fault}

    def origins(self) -> Origins:
        self._catch_up(fully=True)
        return self._origins

    def _catch_up(self, fully: bool) -> None:
        newest = self._store.value(
            "SELECT toUnixTimestamp64Micro(max(written_at)) FROM signal_rows "
            "WHERE written_at > fromUnixTimestamp64Micro({mark:Int64})",
            {"mark": self._mark},
        )
        self._mark, started = max(self._mark, newest), time.monotonic()
        if self._origins_mark != self._mark and (fully or started >= self._origins_until):
            self._origins, self._origins_mark = Origins.read(self._store, self._collected()), self._mark
            self._origins_until = started + _ORIGINS_REST * (time.monotonic() - started)

    def _is_due(self, one: _Checked) -> bool:
        rested = time.monotonic() - one.at
        changed = one.mark != self._mark and not one.fault
        return rested >= max(_REST * one.took, _BUSY_SECONDS if changed else min(_IDLE_SECONDS, one.rule.seconds / 5))

    def _subject(self, rule: Rule) -> Subject:
        if rule.fault:
            raise UsageError(rule.fault)
        return subject_of(self._asker, rule, self._origins)

    def _check(self, one: _Checked, last: Event | None, settings: Settings, now: float) -> Event | None:
        rule, mark, subject = one.rule, self._mark, self._subject(one.rule)
        event, matches = None, Matches()
        if rule.when == "match":
            if last and now < last.ready:
                return None
            after = max(one.mark, last.mark if last else 0, int(rule.created * 1e6))
            if (matches := self._matches(rule, subject, after, now)).count:
                event = self._announce(rule, subject, matches, last, now)
                event.mark = mark
        else:
            readings = self._read(rule, subject, now)
            if kind := events.next_kind(last, readings.verdicts[0], now):
                event = events.make_event(rule, kind, now, last, readings.values[0], readings.usual[0], subject.unit)
                explain(self._asker, rule, subject, event, list(readings.cold))
        if event:
            events.record(self._store, event, list(named_by(rule, settings)), matches.ids)
        one.mark = mark
        return event

    def _matches(self, rule: Rule, subject: Subject, after: int, now: float) -> Matches:
        assert not isinstance(subject, Measure)
        if isinstance(subject, Search):
            return subject.new_matches(after, self._mark, now)
        created, known = self._store.state.get(_KNOWN_ROWS, rule.name, tuple[float, set[str]]) or (None, set())
        if created != rule.created:
            # The rows that the SQL gives when its alert is made are not new.
            self._store.state.put(_KNOWN_ROWS, rule.name, (rule.created, list(subject.row_hashes())))
            return Matches()
        announced = "SELECT groupUniqArrayArray(matched) FROM alert_events WHERE alert = {name:String}"
        if recent := set(self._store.value(announced, {"name": rule.name})) - known:
            self._store.state.put(_KNOWN_ROWS, rule.name, (created, known | recent))
        return subject.new_matches(known | recent, now)

    def _announce(self, rule: Rule, subject: Subject, matches: Matches, last: Event | None, now: float) -> Event:
        event = events.make_event(rule, "fired", now, last, matches.count)
        event.since = min(now, *matches.ids.values()) - 1
        if isinstance(subject, Sql):
            event.rows = list(matches.ids)[:EXAMPLES]
        else:
            event.examples = dict(islice(matches.ids.items(), EXAMPLES))
        explain(self._asker, rule, subject, event)
        return event

    def _read(self, rule: Rule, subject: Subject, now: float) -> Readings:
        readings = judge(rule, subject, np.array([math.ceil(now)]), self._origins, self._store.zone)
        if readings.verdicts[0] == Verdict.TRIGGERED and _too_soon(rule, subject, readings.values[0], now):
            readings.verdicts[0] = Verdict.WARMING
        return readings

    def prepare(self, rule: Rule) -> None:
        """Raises what would keep a new rule from working."""
        self._catch_up(fully=True)
        subject = self._subject(rule)
        if rule.when == "match" and isinstance(subject, Sql):
            self._matches(rule, subject, 0, time.time())
        self._stands(rule, None)

    def standing(self, rules: Mapping[str, Rule], settings: Settings) -> list[Row]:
        """How each rule stands now. Records nothing."""
        self._catch_up(fully=True)
        latest, rows = events.latest(self._store), []
        for rule in rules.values():
            fired = latest[rule.name][1] if rule.name in latest else None
            row = {"state": "off" if rule.off else "ok", "last_fired": fired and moment(fired), "error": ""}
            try:
                if not rule.off:
                    row |= self._stands(rule, _last(rule, latest))
                    for name in rule.to:
                        Destination.of(name, rule, settings)
            except HubbubError as error:
                row |= {"state": "failing", "error": str(error)}
            rows.append(row)
        return rows

    def _stands(self, rule: Rule, last: Event | None) -> Row:
        subject = self._subject(rule)
        if rule.when == "match":
            if isinstance(subject, Search):
                subject.seen_since(time.time())  # shows a fault in the query
            return {}
        readings = self._read(rule, subject, time.time())
        warming = readings.verdicts[0] == Verdict.WARMING
        state = "firing" if last and last.kind == "fired" else "warming up" if warming else "ok"
        numbers = {"value": readings.values[0], "expected": readings.usual[0]}
        return {"state": state} | {name: None if math.isnan(n) or warming else n for name, n in numbers.items()}


def _last(rule: Rule, latest: Mapping[str, tuple[Event, float | None]]) -> Event | None:
    """The events of an earlier rule of the same name are history, not state."""
    event = latest[rule.name][0] if rule.name in latest else None
    return event if event and event.time >= rule.created else None


def _too_soon(rule: Rule, subject: Subject, value: float, now: float) -> bool:
    """Loaded history ends somewhere, and its end is no drop. A new rule first sees a whole window."""
    if rule.when == "drop" and isinstance(subject, Search):
        return not subject.seen_since(rule.created - rule.seconds)
    falls_short = rule.when in ("silence", "drop") or (rule.below is not None and value < rule.below)
    return falls_short and value == 0 and now < rule.created + rule.seconds
