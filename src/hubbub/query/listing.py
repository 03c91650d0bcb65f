"""The list of a workspace's fields."""

import pyarrow as pa

from hubbub.query.field import Field
from hubbub.query.fields import built_in_names, find_field, own_names
from hubbub.query.request import Request
from hubbub.query.results import TEXT, table_of
from hubbub.table import Table

USUAL_FACETS = ("sentiment", "group", "organization", "person", "place", "source")
_GROUPS = {
    name: group
    for group, names in {
        "Signal": "id source type author lang url title text story noise",
        "Time": "time received_at written_at hour weekday",
        "Opinion": "sentiment score strength sarcastic intent topic group category wording",
        "Location": "location country lat lon near box",
    }.items()
    for name in names.split()
}
_NO_FACETS = {"id", "url", "story", "wording", "noise"}
_COLUMNS = {**dict.fromkeys(("name", "label", "group", "kind"), TEXT), "facet": pa.bool_(), "hidden": pa.bool_()}


def list_fields(request: Request) -> Table:
    own = own_names(request)
    rows = []
    for name in dict.fromkeys([*built_in_names(request), *own]):
        field, shown = find_field(request, name), request.settings.query.of(name)
        rows.append(
            {
                "name": name,
                "label": request.settings.query.label(name),
                "group": shown.group or _group(field, name in own),
                "kind": field.kind,
                "facet": field.kind in ("value", "mention") and name not in _NO_FACETS and not shown.hidden,
                "hidden": shown.hidden,
            }
        )
    return table_of(rows, _COLUMNS, {})


def _group(field: Field, is_own: bool) -> str:
    if is_own:
        return "Metrics" if field.kind == "number" else "Tags"
    return _GROUPS.get(field.name) or ("Events" if field.name.startswith("fact") else "Names")
