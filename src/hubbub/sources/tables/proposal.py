"""Describes a sample's fields, and proposes the mapping that would read it as it is read without one."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from hubbub.errors import InputError
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables.batches import LIST_MARK, Batch
from hubbub.sources.tables.layout import FIELDS, Layout, Memory
from hubbub.sources.tables.mapping import Coordinates, Join, Mapping
from hubbub.sources.tables.names import field_name
from hubbub.sources.tables.objects import cell
from hubbub.sources.tables.roles import find_ids
from hubbub.sources.tables.wrappers import find_records

EXAMPLE_CHARACTERS = 60
TYPE_NAMES = {"string": "text", "clock": "time of day"}


class Field(msgspec.Struct):
    field: str
    type: str
    # The share of the sample's records that have it.
    filled: float
    use: str
    example: str


class Proposal(msgspec.Struct):
    records: int
    fields: list[Field]
    mapping: Mapping
    # What the sample leaves open.
    doubts: list[str]

    def as_toml(self) -> str:
        """The mapping, under comments that describe the fields."""
        import tomlkit

        width = max((len(field.field) for field in self.fields), default=0)
        lines = [f"Fields of {self.records:,} sample records:", ""]
        for field in self.fields:
            about = f"{field.type:<11} {field.filled:>4.0%}  {field.use:<7}"
            lines.append(f"{field.field:<{width}}  {about} {field.example}")
        notes = list(self.doubts)
        if self.mapping.id:
            notes.append('To have a row of a file update the one with its id, add: dataset = "NAME"')
        comments = ("".join(c if c.isprintable() else " " for c in line) for line in [*lines, "", *notes])
        head = "\n".join(f"# {line}".rstrip() for line in comments).removesuffix("\n#")
        return f"{head}\n\n{tomlkit.dumps(msgspec.to_builtins(self.mapping))}"


def propose(batch: Batch, name: str, options: ReadOptions, reply: Any = None) -> Proposal:
    """`reply` is what wrapped the records, if anything did."""
    layout, doubts = Layout(name, options, Memory()), []
    try:
        layout.learn(batch)
    except InputError as error:
        doubts.append(str(error))
        # Only the time was in doubt, so the rest can be found without it.
        layout = Layout(name, options, Memory(roles={"time": []}))
        layout.learn(batch)
    roles = {role: names for role, names in layout.roles.items() if names}
    filled = {name: values for name, values in batch.columns.items() if name in layout.columns}
    if len(ids := find_ids(filled, name, is_sample_fair=True)) == 1:
        roles.setdefault("id", ids)
    uses = {name: role for role, names in roles.items() for name in names}
    mapping = Mapping()
    for role in ("id", "time", *FIELDS):
        if names := roles.get(role):
            setattr(mapping, role, names if names[1:] else names[0])
    if "lat" in roles:
        mapping.location = Coordinates(lat=roles["lat"][0], lon=roles["lon"][0])
    fields = []
    for name, values in batch.columns.items():
        kind = layout.columns[name].kind if name in layout.columns else "empty"
        example = next(iter(values.drop_null()[:1].to_pylist()), "")
        use = uses.get(name) or {"number": "metric", "empty": ""}.get(kind, "tag")
        if use == "metric":
            mapping.metrics[name] = name
        elif use == "tag":
            mapping.tags[name] = name
        shown = example.rstrip(LIST_MARK).replace(LIST_MARK, ", ")[:EXAMPLE_CHARACTERS]
        kind_name = "list" if LIST_MARK in example else TYPE_NAMES.get(kind, kind)
        fields.append(Field(name, kind_name, round(1 - values.null_count / len(batch), 2), use, shown))
    _keep_spelling(mapping, layout, roles.get("time", [""])[0])
    if isinstance(reply, dict) and (found := find_records(reply)) and found[0] and _is_list_at(reply, found[0]):
        mapping.records = _json_path(found[0])
        mapping.joins = list(_joins(reply, found[0], batch))
    return Proposal(len(batch), fields, mapping, [*doubts, *layout.doubts()])


def _keep_spelling(mapping: Mapping, layout: Layout, time: str) -> None:
    """What the sample proves, a later and smaller file may not."""
    if time in layout.columns and layout.columns[time].evidence:
        mapping.date_order = layout.date_order(time)
    if any(layout.decimal(name) == "," for name in mapping.metrics):
        mapping.decimal = ","


def _is_list_at(value: Any, keys: list[str]) -> bool:
    for key in keys:
        value = value[key]
    return isinstance(value, list)


def _json_path(keys: list[str]) -> str:
    steps = (f".{key}" if key.isidentifier() else f"[{msgspec.json.encode(key).decode()}]" for key in keys)
    return f"${''.join(steps)}[*]"


def _lists(value: Any, keys: list[str]) -> Iterable[tuple[list[str], list[Any]]]:
    if isinstance(value, list):
        yield keys, value
    elif isinstance(value, dict) and len(keys) < 3:
        for key, inner in value.items():
            yield from _lists(inner, [*keys, key])


def _joins(reply: dict[str, Any], records: list[str], batch: Batch) -> Iterable[Join]:
    """Other lists of the reply whose ids a field of the records holds."""
    for keys, rows in _lists(reply, []):
        ids = {cell(row.get("id")) for row in rows if isinstance(row, dict)} - {None}
        matches = {
            name: sum(value in ids for value in values.to_pylist())
            for name, values in batch.columns.items()
            if name.endswith("id") and name != "id" and keys != records and ids
        }
        with suppress(ValueError):
            if matches[on := max(matches, key=matches.__getitem__)]:
                yield Join(name=field_name(keys[-1]).removesuffix("s"), on=on, records=_json_path(keys))
