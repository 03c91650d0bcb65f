"""The words of a piece of HTML, such as a status or a feed's summary."""

import re
from unicodedata import normalize

from lxml import etree, html

_BLOCKS = frozenset(
    "address article aside blockquote dd details div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header "
    "hr li main ol p pre section table tr ul".split()
)
_UNSEEN = ("script", "style", "head", "template", "svg")
# Private marks for breaks, which must outlive the collapsing of the source's own white space.
_PARAGRAPH, _LINE = "\ufdd0", "\ufdd1"
_BREAKS = re.compile(f" ?[{_PARAGRAPH}{_LINE}][{_PARAGRAPH}{_LINE} ]*")
_MARKS = dict.fromkeys(_BLOCKS, _PARAGRAPH) | {"br": _LINE, "td": " ", "th": " "}
CONTROL_CHARACTERS = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def tidy(text: str) -> str:
    """Single spaces, and accents composed as most systems write them."""
    return normalize("NFC", " ".join(text.split()))


def fragment(markup: str) -> html.HtmlElement:
    return html.document_fromstring(f"<html><body>{CONTROL_CHARACTERS.sub(' ', markup)}")


def tree_text(tree: html.HtmlElement) -> str:
    """Paragraphs are separated by a blank line."""
    etree.strip_elements(tree, *_UNSEEN, etree.Comment, etree.PI, with_tail=False)
    pieces: list[str] = []
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        mark = _MARKS.get(element.tag, "")
        if event == "start":
            pieces += (mark, element.text or "")
        else:
            pieces += ("" if mark == _LINE else mark, element.tail or "")
    text = tidy("".join(pieces))
    return _BREAKS.sub(lambda match: "\n" if match[0].strip() == _LINE else "\n\n", text).strip()


def plain_text(markup: str) -> str:
    if "<" not in markup and "&" not in markup:
        return "\n\n".join(filter(None, map(tidy, re.split(r"\n\s*\n", markup))))
    return tree_text(fragment(markup))
