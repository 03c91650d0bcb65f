"""Column names: their stored form, and what they say about a column."""

import re
import unicodedata
from collections.abc import Container, Iterable
from functools import lru_cache

# Best first. Names are compared without accents and underscores.
ROLE_NAMES = {
    "time": """timestamp datetime time date createdat created createdtime createdutc createdon createddate
        datecreated creationdate tweetcreated publishedat published pubdate publisheddate datepublished
        postedat posted ts dt eventtime fechahora fecha datahora datum zeit zeitstempel data when epoch t
        day dia period month""",
    "text": """fulltext text texto texte body content message comment comments review tweet post feedback
        complaint verbatim comentario comentarios commentaire kommentar mensaje mensagem conteudo contenido
        selftext article sentence msg description descripcion descricao summary abstract notes note remarks
        response answer""",
    "title": "title headline subject titulo titre titel asunto assunto",
    "url": "url link permalink weburl href uri enlace",
    "author": """author username screenname user handle byline autor usuario reviewer sender postedby
        authorname authorusername author.username author.handle author.name user.screenname user.username
        user.handle user.name from.name""",
    "lang": "lang language idioma locale langcode languagecode sprache",
    "lat": "lat latitude latitud",
    "lon": "lon lng long longitude longitud",
    "id": "id idstr id.oid uuid guid",
}
RANKS = {role: {name: rank for rank, name in enumerate(names.split())} for role, names in ROLE_NAMES.items()}
# These name a time only where the values look like one.
WEAK_TIME_NAMES = set("data when t dt day dia period created published posted".split())
CLOCK_NAMES = {"time", "hora", "hour", "heure", "zeit", "uhrzeit"}

TIME_WORDS = re.compile(r"time|date|fecha|datum|zeit|epoch|(?:^|[._])(?:at|on|ts|dt|utc|data|day)$")
BEGINNING_WORDS = re.compile(r"creat|publish|post|start|begin|open|sent|submit|receiv|order|pickup|event|trade")
ENDING_WORDS = re.compile(r"updat|modif|edit|clos|resol|ship|deliver|finish|drop|(?:^|[._])(?:end|last)")
# Times that belong to something other than the row.
FOREIGN_TIME_WORDS = re.compile(r"birth|dob|born|expir|due|joined|since|founded|^(?:user|author|account)[._]")
FOREIGN_TIME = 500
CODE_WORDS = re.compile(
    r"(?:^|[._])(?:id|ids|id_str|uuid|guid|code|codigo|zip|zipcode|postcode|postalcode|cep|plz|phone|telephone"
    r"|tel|fax|sku|isbn|ean|upc|cik|cusip|fips|iban|ref|symbol|ticker|version"
    r"|(?:account|order|ticket|invoice|phone|flight|train|serial|case|reference|card)_?(?:no|nr|num|number))$"
    r"|^id_|(?:user|customer|order|product|tweet|post|item|ticket|account|review|sensor|device|store)id$"
)
LABEL_WORDS = re.compile(
    r"(?:name|nombre|nome|company|security|address|street|location|place|agent|category|industry|sector"
    r"|type|id|url|link|path|source|author|status|date|time|count|label|lang|language|tags)$"
)
# An id of one of these says whom a row is about, and many rows can share it.
OWNER_WORDS = re.compile(
    r"customer|client|user|author|account|member|agent|sensor|device|station|store|product|company|parent"
    r"|session|thread|conversation|category|reply|\."
)
KNOWN_NAMES = {name for ranks in RANKS.values() for name in ranks} | set(
    "name symbol ticker code company price open close volume value amount rating label sentiment".split()
)


@lru_cache(maxsize=4096)
def field_name(heading: str) -> str:
    """`Adj Close` is `adj_close`."""
    words = unicodedata.normalize("NFKC", heading).lower().replace("%", " pct ")
    kept = "".join(c if c.isalnum() or unicodedata.category(c).startswith("M") else " " for c in words)
    return "_".join(kept.split())


def unique_name(name: str, taken: Iterable[str]) -> str:
    used, candidate, number = set(taken), name, 1
    while candidate in used:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def field_names(headings: Iterable[str]) -> list[str]:
    names: list[str] = []
    for number, heading in enumerate(headings, 1):
        names.append(unique_name(field_name(heading) or f"column_{number}", names))
    return names


def find_column(heading: str, names: Container[str]) -> str | None:
    """Takes a heading as written or as stored. Its dots may be those of a nested name."""
    spellings = (".".join(map(field_name, heading.split("."))), field_name(heading))
    return next((name for name in spellings if name in names), None)


def squeezed(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.replace("_", ""))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def is_known(heading: str) -> bool:
    return squeezed(field_name(heading)) in KNOWN_NAMES


def rank(role: str, name: str) -> int | None:
    return RANKS[role].get(squeezed(name))


def names_a_time(name: str) -> bool:
    return rank("time", name) is not None or TIME_WORDS.search(name) is not None


def always_names_a_time(name: str) -> bool:
    return rank("time", name) is not None and squeezed(name) not in WEAK_TIME_NAMES


def time_rank(name: str) -> int:
    """Lower is likelier to be when the row happened."""
    known = rank("time", name)
    if known is not None:
        return known
    for words, place in ((FOREIGN_TIME_WORDS, FOREIGN_TIME), (ENDING_WORDS, 400), (BEGINNING_WORDS, 100)):
        if words.search(name):
            return place + name.count(".")
    return (200 if names_a_time(name) else 300) + name.count(".")


def text_rank(name: str) -> int | None:
    """Also knows compounds, such as `review_text` and `customer_comment`."""
    known = rank("text", name)
    if known is not None or LABEL_WORDS.search(name) or name.startswith(("user.", "author.")):
        return known
    ranks = [rank("text", word) for word in re.split(r"[._]", name)]
    if ranks[-1] is None and not name.endswith(("text", "body", "comment")):
        return None
    return ranks[-1] or 1
