"""A mapping file: how outside records become signals. The same for a file, a JSON API and a database."""

import tomllib
from pathlib import Path
from typing import Literal

import msgspec

from hubbub.errors import UsageError
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables.names import field_name
from hubbub.sources.tables.paths import FieldPath
from hubbub.sources.times import DateOrder

# Several paths are combined: a key in parts, a date and its time, paragraphs, or more values.
Paths = str | list[str]
ROLES = ("id", "time", "title", "text", "url", "author", "lang")


class Strict(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    pass


class Coordinates(Strict, kw_only=True):
    lat: str
    lon: str


class Fact(Strict, kw_only=True):
    type: str
    roles: dict[str, str]
    # One fact for each match, with the roles' paths starting there.
    each: str = ""


class Join(Strict, kw_only=True):
    """Puts the record of a second table whose `key` equals a record's `on` under `name`."""

    name: str
    on: str
    key: str = "id"
    # Where the second table is: in the same reply or the `file`; or a table of the same database.
    records: str = ""
    file: str = ""
    table: str = ""


class Mapping(Strict, kw_only=True):
    records: str = ""
    dataset: str = ""
    type: str = ""
    id: Paths = ""
    time: Paths = ""
    title: Paths = ""
    text: Paths = ""
    url: Paths = ""
    author: Paths = ""
    lang: Paths = ""
    date_order: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    zone: str = ""
    # Whether the fields that it does not name are read as they are without a mapping.
    rest: bool | None = None
    location: Coordinates | None = None
    tags: dict[str, Paths] = {}
    metrics: dict[str, str] = {}
    entities: dict[str, Paths] = {}
    facts: list[Fact] = []
    joins: list[Join] = []

    @property
    def keeps_rest(self) -> bool:
        """By default only if it names no field to keep, and just says where the records are."""
        names_fields = any((self.title, self.text, self.tags, self.metrics, self.entities, self.facts))
        return not names_fields if self.rest is None else self.rest

    def columns(self) -> dict[str, list[FieldPath]]:
        """The paths of each column that it makes, named as Layout expects them."""
        columns = {f"={role}": getattr(self, role) for role in ROLES if getattr(self, role)}
        if self.location:
            columns |= {"=lat": self.location.lat, "=lon": self.location.lon}
        for kind, fields in (("tag", self.tags), ("metric", self.metrics)):
            for name, paths in fields.items():
                columns[f"={kind}:{'.'.join(map(field_name, name.split('.')))}"] = paths
        return {name: compiled(paths) for name, paths in columns.items()}

    def over(self, options: ReadOptions) -> ReadOptions:
        """Options that are given win over the mapping's."""
        return msgspec.structs.replace(
            options,
            dataset=options.dataset or self.dataset or None,
            date_order=options.date_order or self.date_order,
            decimal=options.decimal or self.decimal,
            zone=self.zone or options.zone,
        )


def compiled(paths: Paths) -> list[FieldPath]:
    return [FieldPath(path) for path in ([paths] if isinstance(paths, str) else paths)]


def read_mapping(path: str | Path) -> Mapping:
    path = Path(path)
    try:
        text = path.read_text("utf-8-sig")
        content = msgspec.json.decode(text) if text.lstrip().startswith("{") else tomllib.loads(text)
        mapping = msgspec.convert(content, Mapping)
    except OSError as error:
        raise UsageError(f"The mapping {path} cannot be read: {error.strerror}.") from None
    except msgspec.ValidationError as error:
        keys = ", ".join(Mapping.__struct_fields__)
        raise UsageError(f"The mapping {path} is wrong: {error}. Its keys are {keys}.") from None
    except ValueError as error:
        raise UsageError(f"The mapping {path} is not valid TOML: {error}") from None
    for join in mapping.joins:
        if bool(join.table) == bool(join.records or join.file):
            raise UsageError(f"In {path}, the join {join.name!r} needs `records`, a `file` or a `table`.")
        join.file = join.file and str(path.parent / join.file)
    mapping.columns()
    return mapping
