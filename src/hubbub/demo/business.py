"""Business news about invented companies, and the prices that move with it."""

import itertools
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from typing import Any, NamedTuple

from hubbub.demo.phrases import author, fill, read_phrases

_FIRST_DAY, _LAST_DAY = date(2025, 12, 1), date(2026, 3, 6)
_HOLIDAYS = (date(2025, 12, 25), date(2026, 1, 1))


class Article(NamedTuple):
    outlet: str
    time: datetime
    title: str
    paragraphs: list[str]


class Business:
    def __init__(self) -> None:
        self._random, self._phrases = Random(3), read_phrases("business")
        days = (_FIRST_DAY + timedelta(days=n) for n in range((_LAST_DAY - _FIRST_DAY).days + 1))
        self._days = [day for day in days if day.weekday() < 5 and day not in _HOLIDAYS]
        self._moves: dict[tuple[str, date], float] = defaultdict(float)
        self.articles: list[Article] = []
        self._write_events()
        for company in self._phrases["companies"]:
            self._write_routine_news(company)
        for company in self._phrases["companies"]:
            for day in self._days:
                self._moves[company[0], day] += self._random.gauss(0, 0.008)

    def master_list(self) -> list[dict[str, Any]]:
        return [
            {"Symbol": code, "Company name": name, "Industry": industry}
            for code, name, _, industry, *_ in self._phrases["companies"]
        ]

    def prices(self) -> list[dict[str, Any]]:
        random, rows = Random(4), []
        for code, *_, close, _, _ in self._phrases["companies"]:
            for day in self._days:
                move = self._moves[code, day]
                opening, close = close, close * (1 + move)
                rows.append(
                    {
                        "date": day,
                        "symbol": code,
                        "open": round(opening, 2),
                        "high": round(max(opening, close) * random.uniform(1, 1.008), 2),
                        "low": round(min(opening, close) * random.uniform(0.992, 1), 2),
                        "close": round(close, 2),
                        "volume": int(random.uniform(2e5, 4e5) * (1 + 40 * abs(move))),
                    }
                )
        return rows

    def investor_posts(self) -> list[dict[str, Any]]:
        random, phrases, posts = Random(6), self._phrases["investors"], []
        followed = [company for company in self._phrases["companies"] if company[0] in phrases["follow"]]
        for day, (code, _, name, *_, product) in itertools.product(self._days, followed):
            move = self._moves[code, day]
            for _ in range(random.randint(1, 2) + int(abs(move) * 60)):
                phrase = random.choice(phrases["good" if move + random.gauss(0, 0.006) > 0 else "bad"])
                text = fill(random, phrase, {"code": code, "company": name, "product": product})
                posts.append({"time": self._morning(day) + timedelta(hours=4), **author(random, "en"), "text": text})
        return posts

    def _morning(self, day: date) -> datetime:
        return datetime.combine(day, time(7), UTC) + timedelta(minutes=self._random.randrange(240))

    def _write_events(self) -> None:
        wire, *others = self._phrases["outlets"]
        for day, code, move, title, paragraphs in self._phrases["events"]:
            self._moves[code, date.fromisoformat(day)] += move
            first = self._morning(date.fromisoformat(day))
            self.articles.append(Article(wire, first, title, paragraphs))
            for outlet, credit in zip(others, ([], [f"Reporting by {wire}."]), strict=True):
                later = first + timedelta(minutes=self._random.randint(10, 150))
                self.articles.append(Article(outlet, later, title, [*paragraphs, *credit]))
            self._write_reactions(code, first, move)

    def _write_reactions(self, code: str, event: datetime, move: float) -> None:
        company = next(company for company in self._phrases["companies"] if company[0] == code)
        reactions = self._phrases["reactions"]["good" if move > 0 else "bad"]
        for phrases in self._random.sample(reactions, min(int(abs(move) / 0.025), len(reactions))):
            self._write(company, event + timedelta(hours=self._random.randint(3, 7)), phrases)

    def _write_routine_news(self, company: list[Any]) -> None:
        random, code = self._random, company[0]
        # A chief executive is not quoted after leaving.
        days = [day for day in self._days if code != "KSTV" or day < date(2026, 2, 10)]
        stories = [(mood, story) for mood in ("good", "bad") for story in self._phrases[mood]["stories"]]
        for (mood, story), day in zip(stories, random.sample(days, len(stories)), strict=True):
            self._moves[code, day] += random.uniform(0.008, 0.025) * (1 if mood == "good" else -1)
            self._write(company, self._morning(day), [*story, *random.sample(self._phrases[mood]["more"], 2)])

    def _write(self, company: list[Any], time: datetime, phrases: list[str]) -> None:
        random = self._random
        _, _, name, _, town, _, chief, product = company
        slots = {"company": name, "town": town, "chief": chief, "product": product}
        slots |= {"percent": random.randint(4, 28), "millions": random.randrange(40, 900, 10)}
        title, *paragraphs = (fill(random, phrase, slots) for phrase in phrases)
        self.articles.append(Article(random.choice(self._phrases["outlets"]), time, title, paragraphs))
