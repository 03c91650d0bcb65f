"""A railway's week and a cup final, as rows of posts."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from hubbub.demo.phrases import author, fill, read_phrases

Post = dict[str, Any]

WEEK = datetime(2026, 3, 2, tzinfo=UTC)
BREAKDOWN = WEEK + timedelta(days=2, hours=17, minutes=10)
KICK_OFF = WEEK - timedelta(days=2) + timedelta(hours=20)
APP_UPDATE = WEEK + timedelta(days=4, hours=7)
_POSTS_BY_DAY = (185, 175, 170, 195, 190, 115, 105)
_WEEKDAY_HOURS = (1, 0, 0, 0, 0, 2, 7, 18, 24, 13, 6, 5, 6, 7, 6, 6, 10, 19, 22, 13, 7, 4, 3, 2)
_WEEKEND_HOURS = (2, 1, 0, 0, 0, 0, 1, 3, 5, 8, 10, 10, 9, 8, 7, 7, 8, 9, 9, 7, 5, 4, 3, 2)
_RUSH_HOURS = (7, 8, 17, 18)
_CLUBS = ("Atlético Marazul", "Sporting Valdouro")


def railway_posts() -> list[Post]:
    random, phrases = Random(1), read_phrases("railway")
    stations = phrases["stations"]
    posts = []
    for time, station, mood in _railway_moments(random, stations):
        name, lat, lon, country = station[:4]
        lang = "en" if mood == "spam" or random.random() < 0.5 else country.lower()
        slots = {
            "station": name,
            "to": random.choice([other[0] for other in stations if other is not station]),
            "hour": f"{time.hour}:{time.minute // 5 * 5:02}",
            "minutes": random.randint(40, 130) if mood == "breakdown" else random.randint(12, 55),
            "price": random.randint(28, 96),
            "coach": random.randint(2, 6),
            "weeks": random.randint(3, 9),
        }
        phrase = (
            random.choice(phrases["spam"]["phrases"])
            if mood == "spam"
            else _passenger_phrase(random, phrases[lang], mood)
        )
        post = {"time": time, **author(random, lang), "text": fill(random, phrase, slots)}
        if mood != "spam":
            post |= {"station": name, "lat": lat, "lon": lon}
        posts.append(post | {"channel": random.choices(("social", "app", "facebook"), (6, 2, 2))[0]})
    return sorted(posts, key=lambda post: post["time"])


def _railway_moments(random: Random, stations: list[Any]) -> Iterator[tuple[datetime, Any, str]]:
    weights = [station[4] for station in stations]
    for day, count in enumerate(_POSTS_BY_DAY):
        for hour in random.choices(range(24), _WEEKDAY_HOURS if day < 5 else _WEEKEND_HOURS, k=count):
            station = random.choices(stations, weights)[0]
            unhappy = station[5] * (0.6 if day >= 5 else 1.2 if hour in _RUSH_HOURS else 0.8)
            moods = {"unhappy": unhappy, "happy": 1 - unhappy, "plain": 0.35, "sarcastic": unhappy / 7}
            mood = random.choices([*moods, "spam"], [*moods.values(), 0.04])[0]
            yield WEEK + timedelta(days=day, hours=hour, seconds=random.randrange(3600)), station, mood
    stranded = [station for station in stations if station[0] in ("Lisboa", "Porto", "Coimbra", "Aveiro")]
    for _ in range(160):
        time = BREAKDOWN + timedelta(seconds=int(random.gammavariate(2, 2400)))
        yield time, random.choices(stranded, (2, 1, 6, 2))[0], "breakdown"
    for _ in range(60):
        time = APP_UPDATE + timedelta(days=random.choice((0, 0, 1, 2)), seconds=random.randrange(14 * 3600))
        yield time, random.choices(stations, weights)[0], "update"


def _passenger_phrase(random: Random, phrases: dict[str, list[str]], mood: str) -> str:
    phrase = random.choice(phrases[mood])
    endings = phrases.get("after_unhappy" if mood in ("breakdown", "update") else f"after_{mood}")
    if endings and random.random() < 0.5:
        phrase += " " + random.choice(endings)
    if random.random() < 0.6:
        opening = random.choice(phrases["before"])
        if opening.endswith(","):
            phrase = re.sub(r"^(\{.*?\}|¿?\w)", lambda start: start[0].lower(), phrase)
        return f"{opening} {phrase}"
    return f"{phrase} {random.choice(('@brisaltarail', '#BrisaltaRail'))}"


def match_posts() -> list[Post]:
    random, phrases = Random(2), read_phrases("match")
    moments = [(random.uniform(0, 112), random.randrange(2), "plain") for _ in range(130)]
    for minute, player, kind in phrases["moments"]:
        count = 60 if kind == "goal" else 40
        moments += [(minute + random.expovariate(0.4), player, kind) for _ in range(count)]
    posts = []
    for minute, player, kind in sorted(moments):
        lang = random.choices(("en", "es", "pt"), (3, 2, 4) if player == 0 else (3, 4, 2))[0]
        town, lat, lon = random.choice(phrases["towns"][lang])
        slots = {"player": phrases["players"][player], "club": _CLUBS[player], "minute": int(minute) + 1}
        text = fill(random, random.choice(phrases[lang][kind]), slots) + " #cupfinal"
        time = KICK_OFF + timedelta(seconds=int(minute * 60))
        posts.append({"time": time, **author(random, lang), "text": text, "town": town, "lat": lat, "lon": lon})
    return posts
