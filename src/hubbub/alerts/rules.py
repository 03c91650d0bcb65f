"""What an alert watches and when it fires; and the alerts of a workspace and its packs."""

import math
import re
import time
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from xxhash import xxh3_64_hexdigest

from hubbub.errors import UsageError
from hubbub.query.periods import Step

if TYPE_CHECKING:
    from hubbub.store import Store

When = Literal["match", "threshold", "spike", "drop", "silence"]
Counting = Literal["authors", "signals"]
Sensitivity = Literal["low", "normal", "high"]
DAY = 86_400
RULES, _PACK_RULES = "alert", "pack alert"
_LONGEST = 31 * DAY


class Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    when: When = "spike"
    # A search. With `saved`, it narrows that query.
    query: str = ""
    saved: str = ""
    source: str = ""
    window: str = ""
    above: float | None = None
    below: float | None = None
    count: Counting = "authors"
    sensitivity: Sensitivity = "normal"
    # How many earlier days a source must have before it counts.
    warm_up: Annotated[int, msgspec.Meta(ge=1, le=7)] | None = None
    cooldown: str = ""
    to: tuple[str, ...] = ()
    # The rest is not the user's to give. Only the owner's rules may reach private addresses.
    trusted: bool = False
    pack: str = ""
    off: bool = False
    fault: str = ""
    created: float = 0.0

    @property
    def span(self) -> str:
        return self.window or ("1h" if self.when in ("match", "silence") else "30m")

    @property
    def seconds(self) -> int:
        return _seconds(self.span)

    @property
    def days_needed(self) -> int:
        # A drop needs a whole week, or the first quiet Saturday would be one.
        return self.warm_up or (7 if self.when == "drop" else 3)

    def ready_again(self, now: float, ready: float) -> float:
        """When it may next fire, if it fires now and has been ready since `ready`."""
        if self.cooldown or self.when != "match":
            return now + _seconds(self.cooldown or "1h")
        # Ten matches go at once; beyond that they are gathered into one notice a minute.
        return max(ready, now - 9 * 60) + 60

    def in_words(self) -> str:
        subject = " ".join(filter(None, (self.saved, self.query, self.source and f"from {self.source}")))
        subject = subject or "all signals"
        limits = " or ".join(
            f"{side} {limit:g}" for side, limit in (("above", self.above), ("below", self.below)) if limit is not None
        )
        unit = "" if self.saved else " accounts" if self.count == "authors" else " signals"
        return {
            "match": f"each new match of {subject}",
            "threshold": f"{subject}: {limits}{unit} in {self.span}",
            "spike": f"{subject}: far more in {self.span} than at that time on earlier days",
            "drop": f"{subject}: far less in {self.span} than at that time on earlier days",
            "silence": f"{subject}: nothing for {self.span}",
        }[self.when]


_OWN_FIELDS = {"trusted", "pack", "off", "fault", "created"}


def _seconds(text: str) -> int:
    if text == "0":
        return 0
    step = Step.read(text)
    if step is None or step.seconds > _LONGEST:
        raise UsageError(f"{text!r} is not a length of time up to 31 days. Write it as 90s, 30m, 2h or 1d.")
    return step.seconds


def key_of(destination: str) -> str:
    """A name for it that can be shown and stored, since an address may hold a secret."""
    scheme, is_address, _ = destination.partition("://")
    return f"{scheme}#{xxh3_64_hexdigest(destination.encode())[:6]}" if is_address else destination


def make_rule(given: Mapping[str, Any], **own: Any) -> Rule:
    if unknown := given.keys() - (set(Rule.__struct_fields__) - _OWN_FIELDS):
        raise UsageError(f"An alert has no setting {unknown.pop()!r}.")
    to = given.get("to") or ()
    try:
        rule = msgspec.convert({**given, "to": [to] if isinstance(to, str) else to, **own}, Rule)
    except msgspec.ValidationError as error:
        raise UsageError(f"{error}.".replace("`$.", "`")) from None
    limits = [limit for limit in (rule.above, rule.below) if limit is not None]
    if not re.fullmatch(r"\w[\w .-]{0,79}", rule.name):
        raise UsageError("An alert's name has up to 80 letters, digits, spaces and the signs . - _")
    if rule.when == "threshold" and not limits:
        raise UsageError("A threshold needs a limit: give `above` or `below`.")
    if limits and (rule.when != "threshold" or not all(map(math.isfinite, limits))):
        raise UsageError("`above` and `below` are numbers, and belong to a threshold.")
    if rule.above is not None and rule.below is not None and rule.below > rule.above:
        raise UsageError("`below` is higher than `above`, so the alert would always fire.")
    if not rule.seconds:
        raise UsageError("The window must be at least one second.")
    rule.ready_again(0, 0)
    return rule


def all_rules(store: "Store", packs: Iterable[Path]) -> dict[str, Rule]:
    """By name. The workspace's own rule replaces a pack's of the same name."""
    brought = {rule.name: rule for pack in packs for rule in _pack_rules(pack)}
    if brought:
        seen = store.state.all(_PACK_RULES, float)
        if new := dict.fromkeys(brought.keys() - seen.keys(), time.time()):
            store.state.put_many(_PACK_RULES, new)
        brought = {name: msgspec.structs.replace(rule, created=(seen | new)[name]) for name, rule in brought.items()}
    return dict(sorted((brought | store.state.all(RULES, Rule)).items()))


def _pack_rules(pack: Path) -> list[Rule]:
    """A faulty one is listed with its fault, and does not stop the others."""
    path = pack / "alerts.toml"
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        return [Rule(name=pack.name, pack=pack.name, fault=f"alerts.toml is not valid TOML: {error}")]
    rules = []
    for name, given in tables.items():
        try:
            if not isinstance(given, dict):
                raise UsageError(f"Write each alert as a table, starting with [{name}].")
            rule = make_rule(given | {"name": name}, pack=pack.name)
            if any("://" in destination for destination in rule.to):
                raise UsageError("A pack's alert goes to channels by name, never to an address.")
        except UsageError as error:
            rule = Rule(name=name, pack=pack.name, fault=f"alerts.toml: {error}")
        rules.append(rule)
    return rules
