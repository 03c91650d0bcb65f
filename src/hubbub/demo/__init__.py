"""The bundled examples. All of it is invented, and comes out the same each time."""

import csv
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from random import Random
from typing import Any

from hubbub.demo.business import Business
from hubbub.demo.outlets import by_outlet, feed
from hubbub.demo.phrases import read_phrases
from hubbub.demo.posts import match_posts, railway_posts

# What `hubbub ingest` takes; the master list and the stations have commands of their own.
SIGNAL_FILES = ("railway.csv", "match.csv", "investors.csv", "news", "prices.csv")
_README = """\
Everything here is invented: the railway, the match, the companies, the people, the outlets, the
posts and the figures. Only the towns are real.

railway.csv         A week of posts about Brisalta Rail from 2 March 2026, with a breakdown on Wednesday
                    and a faulty app update on Friday
match.csv           Posts about Tiago Valdemar and Iker Solanes in a cup final, on 28 February from 20:00 UTC
news/               Three feeds of business news from December 2025, which copy some of each other's stories
prices.csv          Daily share prices of the companies in the news
investors.csv       Posts about two of them, $QLMB and $BRSA, whose mood mostly follows the price
companies.csv       The companies' master list
stations.csv        The railway's stations, with coordinates
regional-sales.csv  Ticket sales by station in that week, to set beside the posts in a BI tool
"""


def write_files(folder: Path) -> None:
    (folder / "news").mkdir(parents=True, exist_ok=True)
    (folder / "README.txt").write_text(_README, "utf-8")
    business, stations, random = Business(), read_phrases("railway")["stations"], Random(5)
    tables = {
        "railway": railway_posts(),
        "match": match_posts(),
        "investors": business.investor_posts(),
        "prices": business.prices(),
        "companies": business.master_list(),
        "stations": [
            {"name": name, "lat": lat, "lon": lon, "country": country} for name, lat, lon, country, *_ in stations
        ],
        "regional-sales": [
            {"station": name, "country": country, "sales": int(size * random.uniform(4e4, 5e4) * (1.4 - unhappy))}
            for name, _, _, country, size, unhappy in stations
        ],
    }
    for name, rows in tables.items():
        _write_table(folder / f"{name}.csv", rows)
    for outlet, articles in by_outlet(business.articles).items():
        (folder / "news" / f"{outlet}.xml").write_bytes(feed(articles, f"https://{outlet}.example/", whole=True))


def _write_table(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {name: cell.isoformat() if isinstance(cell, datetime) else cell for name, cell in row.items()}
            )
