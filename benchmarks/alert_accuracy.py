"""False alarms and caught incidents of each kind of alert, on simulated complaints.

Each day has a morning and an evening peak and its own overall level, weekends are quiet, and some accounts
post many times in a row. Every other day has one incident, in which new accounts post for 20 minutes.
"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta

import numpy as np

from hubbub import Signal, Workspace

START = datetime(2025, 1, 6, tzinfo=UTC)
HOURLY = np.array([2, 1, 1, 1, 2, 5, 15, 45, 60, 25, 12, 12, 14, 12, 12, 15, 30, 50, 35, 15, 10, 8, 6, 4])
WARM_UP_DAYS = 7
INCIDENT_HOURS = 1 / 3
RULES = {
    "More than 10 posts in 30m, no cooldown": {"when": "threshold", "above": 10, "count": "signals", "cooldown": "0"},
    "More than 40 posts in 30m": {"when": "threshold", "above": 40, "count": "signals"},
    "Spike, low": {"sensitivity": "low"},
    "Spike, normal": {},
    "Spike, high": {"sensitivity": "high"},
}


def simulate(days: int, seed: int) -> tuple[list[tuple[float, str]], list[float]]:
    """Posts as (hour, author), and the hours at which incidents start."""
    chance = np.random.default_rng(seed)
    hours, rants, incidents = [], [], []
    for day in range(days):
        rates = HOURLY * (0.5 if day % 7 >= 5 else 1) * chance.lognormal(0, 0.15) * chance.lognormal(0, 0.15, 24)
        for hour, posts in enumerate(chance.poisson(rates)):
            hours += list(24 * day + hour + chance.random(posts))
        for start in 24 * (day + chance.random(2)):
            rants += [(start + part / 6, f"rant{start}") for part in chance.random(chance.integers(8, 30))]
        if day >= WARM_UP_DAYS and day % 2:
            hour = chance.uniform(0, 23)
            incidents.append(24 * day + hour)
            # From two to six times the usual half hour, and at least 15 accounts.
            extra = max(15, int(HOURLY[int(hour)] / 2 * chance.uniform(2, 6)))
            hours += list(incidents[-1] + INCIDENT_HOURS * chance.random(extra))
    return [*((hour, f"user{n}") for n, hour in enumerate(hours)), *rants], incidents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=147, help="days")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    posts, incidents = simulate(options.size, options.seed)
    starts, weeks = np.array(incidents), (options.size - WARM_UP_DAYS) / 7
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as ws:
        ws.put(
            Signal(id=f"s:{n}", source="s", type="post", author=author, time=START + timedelta(hours=hour))
            for n, (hour, author) in enumerate(posts)
        )
        print("| Rule | False alarms a week | Incidents caught | Median minutes to catch |\n|---|--:|--:|--:|")
        for label, settings in RULES.items():
            ws.add_alert("rule", "type:post", **settings)
            events = ws.replay_alert("rule", since=(START + timedelta(WARM_UP_DAYS)).isoformat(), explained=0)
            fired = np.array([(row["time"] - START) / timedelta(hours=1) for row in events if row["kind"] == "fired"])
            delay = fired[:, None] - starts
            true = (delay >= 0) & (delay <= INCIDENT_HOURS + 0.5)
            caught = np.where(true, delay, np.inf).min(0)[true.any(0)]
            print(
                f"| {label} | {(~true.any(1)).sum() / weeks:.1f} | {len(caught)} of {len(starts)} "
                f"| {np.median(caught) * 60:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
