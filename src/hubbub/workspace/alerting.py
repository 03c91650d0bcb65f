"""Alerts."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from hubbub.errors import HubbubError, NotFoundError, UsageError
from hubbub.settings import Settings, read_settings
from hubbub.table import Table
from hubbub.workspace.access import Access
from hubbub.workspace.operation import operation
from hubbub.workspace.periodic import periodic

if TYPE_CHECKING:
    from hubbub.alerts.outbox import Outbox
    from hubbub.alerts.rules import Rule
    from hubbub.alerts.watching import Watcher

_CHECK_EVERY = 0.5
_MOST_HISTORY = 10_000
_MOST_EXPLAINED = 100


class Alerting(Access):
    _alerting: "tuple[Watcher, Outbox] | None" = None

    @operation("owner")
    def add_alert(self, name: str, query: str = "", when: str = "spike", **settings: Any) -> str:
        """As `save_alert`, but `to` may hold any webhook or Apprise address."""
        return self._save_alert(settings | {"name": name, "query": query, "when": when}, trusted=True)

    @operation("admin", "POST /api/alerts")
    def save_alert(
        self,
        name: str,
        query: str = "",
        when: Literal["match", "threshold", "spike", "drop", "silence"] = "spike",
        *,
        saved: str = "",
        source: str = "",
        window: str = "",
        above: float | None = None,
        below: float | None = None,
        count: Literal["authors", "signals"] = "authors",
        sensitivity: Literal["low", "normal", "high"] = "normal",
        warm_up: int | None = None,
        cooldown: str = "",
        to: Sequence[str] = (),
    ) -> str:
        """Adds an alert on a search or a saved query, or replaces the one of that name. Returns it in words.

        `to` holds channels that the owner set up, or public webhooks. Without any, it goes to the history.
        """
        return self._save_alert({key: value for key, value in locals().items() if key != "self"}, trusted=False)

    def _save_alert(self, given: dict[str, Any], trusted: bool) -> str:
        from msgspec.structs import replace

        from hubbub.alerts.destinations import Destination
        from hubbub.alerts.rules import RULES, Rule, make_rule

        rule = make_rule(given, trusted=trusted, created=time.time())
        settings = self.create()._present_settings()
        for name in rule.to:
            Destination.of(name, rule, settings).check(settings)
        old = self.store.state.get(RULES, rule.name, Rule)
        if old and replace(old, created=rule.created, to=rule.to, trusted=trusted) == rule:
            rule = replace(rule, created=old.created)  # a new destination does not restart an incident
        self._watching()[0].prepare(rule)
        self.store.state.put(RULES, rule.name, rule)
        return rule.in_words()

    @operation("read", "GET /api/alerts")
    def alerts(self) -> Table:
        """Lists the alerts, with how each stands now: ok, firing, warming up, failing or off."""
        from hubbub.alerts.notices import rule_table

        rules = self._alert_rules()
        standing = self._watching()[0].standing(rules, self._present_settings())
        return rule_table(list(rules.values()), standing, self.store.zone)

    @operation("admin", "DELETE /api/alerts/{name}")
    def remove_alert(self, name: str) -> None:
        """Removes an alert, or switches off one that a pack brings. Its history stays."""
        from msgspec.structs import replace

        from hubbub.alerts.rules import RULES

        rule = self._alert_rule(name)
        self.store.state.put(RULES, name, replace(rule, off=True) if rule.pack else None)

    @operation("read", "GET /api/alert-channels")
    def alert_channels(self) -> Table:
        """Lists the channels that the owner has set up, without their addresses."""
        channels = self._present_settings().alerts.channels
        return Table.of(
            {"name": name, "kind": one.url.partition("://")[0] or "secret"} for name, one in channels.items()
        )

    @operation("read", "GET /api/alert-history")
    def alert_history(self, name: str | None = None, limit: int = 50) -> Table:
        """What the alerts have said, newest first: what drove each notice, and how its delivery went."""
        from hubbub.alerts.events import history
        from hubbub.alerts.notices import notice_table, notices
        from hubbub.alerts.outbox import delivery_states

        if not 1 <= limit <= _MOST_HISTORY:
            raise UsageError(f"The limit is from 1 to {_MOST_HISTORY:,}.")
        recorded = history(self.store, name or "", limit)
        if name and not recorded:
            self._alert_rule(name)
        rows = notices(self.store, [row["event"] for row in recorded])
        states = delivery_states(self.store, recorded)
        return notice_table(
            [row | {"delivery": state} for row, state in zip(rows, states, strict=True)], self.store.zone
        )

    @operation("read", "GET /api/alerts/{name}/replay")
    def replay_alert(self, name: str, since: str | None = None, until: str | None = None, explained: int = 5) -> Table:
        """When an alert would have fired on stored signals. Sends nothing.

        The last `explained` notices say what drove them.
        """
        from hubbub.alerts.notices import notice_table, notices
        from hubbub.alerts.replay import replay
        from hubbub.query.periods import Period

        if not 0 <= explained <= _MOST_EXPLAINED:
            raise UsageError(f"From 0 to {_MOST_EXPLAINED} notices can be explained.")
        period = Period.read(since, until, self.store.zone, datetime.now(UTC))
        events, about = replay(self, self._alert_rule(name), period, self._watching()[0].origins(), explained)
        return notice_table(notices(self.store, events), self.store.zone, **about)

    @operation("owner")
    def test_alert(self, name: str) -> Table:
        """Sends a trial message to each of an alert's destinations, and says how it went."""
        return Table.of(self._watching()[1].send_trial(self._alert_rule(name), self._present_settings()))

    @operation("owner")
    def check_alerts(self, now: datetime | None = None) -> Table:
        """Checks every alert once and delivers what is due, as `collect` does all the time. Returns the new notices."""
        from hubbub.alerts.notices import notice_table, notices

        (watcher, outbox), rules = self._watching(), self._alert_rules()
        events = watcher.check(rules, self._present_settings(), now.timestamp() if now else time.time())
        outbox.send_due(rules, self._present_settings(), news=True)
        outbox.wait()
        return notice_table(notices(self.store, events), self.store.zone, faults=watcher.faults)

    @periodic("alerts", every=_CHECK_EVERY)
    def _run_alerts(self) -> None:
        if not (rules := self._alert_rules()):
            return
        (watcher, outbox), settings = self._watching(), self._present_settings()
        outbox.send_due(rules, settings, news=bool(watcher.check(rules, settings)))
        if faults := watcher.faults:
            raise HubbubError(" ".join(f"Alert {name}: {fault}" for name, fault in faults.items()))

    def _present_settings(self) -> Settings:
        """A new channel works without a restart, and a slip in the file stops no alert."""
        try:
            return read_settings(self.folder)
        except (HubbubError, OSError):
            return self.settings

    def _alert_rules(self) -> "dict[str, Rule]":
        from hubbub.alerts.rules import all_rules
        from hubbub.packs import active_packs

        return all_rules(self.store, active_packs(self.folder, self.settings))

    def _alert_rule(self, name: str) -> "Rule":
        if rule := self._alert_rules().get(name):
            return rule
        raise NotFoundError(f"There is no alert named {name!r}. `hubbub alert list` shows them.")

    def _watching(self) -> "tuple[Watcher, Outbox]":
        from hubbub.alerts.outbox import Outbox
        from hubbub.alerts.watching import Watcher
        from hubbub.pipeline.collecting.saved import SOURCES

        with self._opening:
            if self._alerting is None:
                watcher = Watcher(self, lambda: set(self.store.state.all(SOURCES, dict)))
                self._alerting = watcher, Outbox(self, self.address)
            return self._alerting

    def close(self) -> None:
        if self._alerting:
            self._alerting[1].close()
            self._alerting = None
        super().close()
