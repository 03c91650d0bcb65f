"""Streets and buildings. The gazetteer has none, but a text that is about one town says where they are."""

import re
from collections import Counter
from collections.abc import Sequence

from hubbub.resolve.places.gazetteer import Kind, Place

_SITE = re.compile(
    r"\b(?:Street|Avenue|Road|Drive|Lane|Boulevard|Parade|Square|Quarter|Estate|Bridge|Hospital|School|Elementary"
    r"|Church|Cathedral|Library|Museum|Theat(?:re|er)|Hotel|Inn|Hall|Cent(?:re|er)|Stadium|Arena|Mall|Market|Club"
    r"|Park|Gardens|Cemetery|Prison|Court|Courthouse|Station|Tower)$|\w (?:St|Ave|Rd|Blvd)\.?$"
    r"|^(?:Calle|Avenida|Rua|Plaza|Praça|Hospital|Hotel|Estadio|Estádio|Teatro) "
)
_SAME_AREA_KM = 80
# Of the text's mentions of towns, the share that must be in one area.
_MOST = 0.6


def is_site(name: str) -> bool:
    return " " in name and bool(_SITE.search(name))


def local_town(places: Sequence[Place]) -> Place | None:
    """The town that a text with these mentions is about, if there is one."""
    towns = Counter(place for place in places if place.kind in (Kind.TOWN, Kind.CAPITAL))
    if not towns:
        return None
    main = max(towns, key=towns.__getitem__)
    near = sum(count for town, count in towns.items() if town.km_to(main.lat, main.lon) < _SAME_AREA_KM)
    return main if near >= _MOST * towns.total() else None
