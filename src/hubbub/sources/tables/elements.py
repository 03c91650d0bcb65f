"""XML: the element that repeats is the record, and is read as a JSON object would be."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from hubbub.errors import InputError, LimitError
from hubbub.sources.tables.batches import MAX_NESTING, until_failure
from hubbub.sources.tables.names import field_name, rank
from hubbub.sources.tables.objects import Positioned

# The record is looked for among this many elements.
SAMPLE_ELEMENTS = 20_000
NAMED_FIELDS = ("field", "column", "col", "property", "attribute", "str")

Path = tuple[str, ...]


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def element_value(element: Any) -> Any:
    """Attributes and children become keys, and a child that repeats becomes a list."""
    children = [child for child in element if isinstance(child.tag, str)]
    fields = {_local(key): value for key, value in element.items() if "XMLSchema-instance" not in key}
    if _is_named_field(element):
        del fields["name"]
    if not children or (element.text or "").strip() or any((child.tail or "").strip() for child in children):
        text = "".join(element.itertext()).strip()
        return {**fields, "value": text} if fields and text else fields or text
    grouped: dict[str, list[Any]] = {}
    for child in children:
        key = child.get("name") if _is_named_field(child) else _local(child.tag)
        grouped.setdefault(key, []).append(element_value(child))
    for key, values in grouped.items():
        if len(values) == 1 and isinstance(values[0], dict) and "value" in values[0] and _has_role(key):
            # `<text lang="en">` is still the text.
            values = [values[0].pop("value"), *values]
            fields.update({f"{key}_{name}": value for name, value in values.pop().items()})
        if key in fields:
            fields[f"{key}_attribute"] = fields[key]
        fields[key] = values[0] if len(values) == 1 else values
    return fields


def _has_role(key: str) -> bool:
    return any(rank(role, field_name(key)) is not None for role in ("text", "time", "title", "author"))


def _is_named_field(element: Any) -> bool:
    return _local(element.tag).lower() in NAMED_FIELDS and element.get("name") is not None and not len(element)


def _ended(stream: BinaryIO, name: str) -> Iterator[tuple[Path, Any]]:
    from lxml import etree

    path: list[str] = []
    try:
        for event, element in etree.iterparse(stream, ("start", "end"), resolve_entities="internal"):
            if event == "start":
                path.append(_local(element.tag))
                if len(path) > MAX_NESTING:
                    raise LimitError(f"{name} is nested over {MAX_NESTING} levels deep.")
            else:
                yield tuple(path), element
                path.pop()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not well-formed XML: {error.msg}. Correct it or export it again.") from None


def xml_document(stream: BinaryIO, name: str) -> Positioned:
    """The whole file, under the name of its root."""
    path, root = next((path, element) for path, element in _ended(stream, name) if len(path) == 1)
    return name, {path[0]: element_value(root)}


def xml_objects(stream: BinaryIO, name: str) -> Iterator[Positioned]:
    failures: list[InputError] = []
    elements = until_failure(_ended(stream, name), failures)
    sample = list(islice(elements, SAMPLE_ELEMENTS))
    counts = Counter(path for path, _ in sample)
    record = _record_path(sample, counts)
    for path, element in chain(sample, elements):
        if path == record or (path[:-1] == record[:-1] and counts[path] != 1 and (len(element) or element.keys())):
            value = element_value(element)
            if value or len(path) > 1:
                yield (
                    f"{name} line {element.sourceline}",
                    {path[-1]: value} if isinstance(value, str) and value else value,
                )
            element.clear()
            while len(path) > 1 and element.getprevious() is not None:
                del element.getparent()[0]
    if failures:
        raise failures[0]


def _record_path(sample: list[tuple[Path, Any]], counts: Counter[Path]) -> Path:
    if not sample:
        return ()
    structured = Counter(
        path for path, element in sample if (len(element) or element.keys()) and not _is_named_field(element)
    )
    # An element with a text or a time of its own is a record, whatever repeats inside it.
    owners = {
        path[:-1]
        for path, element in sample
        if len(path) > 2 and (element.text or "").strip() and rank("text", field_name(path[-1])) in range(11)
    }
    repeated = [path for path, count in structured.items() if count > 1 or path in owners]
    if repeated:
        return min(repeated, key=lambda path: (len(path), -structured[path]))
    path = sample[0][0][:1]
    while len(children := [child for child in counts if child[:-1] == path]) == 1:
        if not structured[children[0]] and (counts[children[0]] == 1 or _is_named_field(sample[0][1])):
            break
        path = children[0]
    return path
