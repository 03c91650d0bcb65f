"""PDF, Word and PowerPoint files."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import IO, Any, NamedTuple

from hubbub.errors import InputError, LimitError
from hubbub.signal import Signal
from hubbub.sources.documents.identity import content_id
from hubbub.sources.documents.text import join_paragraphs, paragraphs, split_title
from hubbub.sources.markup import tidy
from hubbub.sources.times import optional_time

MAX_PAGES = 20_000

_PDF_TIME = re.compile(r"(?:D:)?(\d{8})(\d{6})(?:([+-]\d\d)'?(\d\d)|(Z))?")
# What programs write where the author has set nothing.
_PLACEHOLDER = re.compile(
    r"\(?(anonymous|untitled|unspecified|python-docx|(word |powerpoint )?(document|presentation)\d*)\)?"
    r"|microsoft \w+ - .*|.*\.\w{3,4}",
    re.IGNORECASE,
)
# PDFium allows one call at a time in a process.
_PDFIUM = threading.Lock()


class Contents(NamedTuple):
    blocks: list[str]
    title: str
    author: str
    time: datetime | None


def office_signal(kind: str, file: IO[bytes], source: str, zone: str = "UTC") -> Signal:
    contents = office_contents(kind, file, zone)
    blocks = [block for block in contents.blocks if block.strip()]
    if not blocks:
        raise InputError(f"This {kind} file has no text. If it is a scan, run it through OCR first.")
    title, text = split_title(blocks)
    stated_title, author = (
        "" if _PLACEHOLDER.fullmatch(value.strip()) else value.strip() for value in (contents.title, contents.author)
    )
    if stated_title and stated_title != title:
        title, text = stated_title, join_paragraphs(blocks)
    return Signal(
        id=content_id("document", title, text),
        source=source,
        type="document",
        time=contents.time,
        title=tidy(title),
        text=text,
        author=author,
    )


def office_contents(kind: str, file: IO[bytes], zone: str) -> Contents:
    try:
        return _READERS[kind](file, zone)
    except InputError:
        raise
    # These libraries document no set of errors for a damaged file.
    except Exception as error:
        raise InputError(
            f"This {kind} file is damaged or needs a password ({error}). Save it again without one."
        ) from None


def _pdf(file: IO[bytes], zone: str) -> Contents:
    import pypdfium2

    with _PDFIUM, pypdfium2.PdfDocument(file) as document:
        if len(document) > MAX_PAGES:
            raise LimitError(f"The PDF has more than {MAX_PAGES:,} pages. Split it.")
        pages = []
        for page in document:
            pages.append(page.get_textpage().get_text_range())
            page.close()
        about = document.get_metadata_dict()
    # PDFium joins a word that was hyphenated at a line's end, and leaves a mark there.
    text = re.sub("[\x02\ufffe\xad]", "", "\n".join(pages))
    time = None
    if made := _PDF_TIME.match(about.get("CreationDate", "")):
        time = optional_time(f"{made[1]}T{''.join(made.groups('')[1:])}", zone)
    return Contents(paragraphs(text), about.get("Title", ""), about.get("Author", ""), time)


def _word(file: IO[bytes], zone: str) -> Contents:
    import docx

    document = docx.Document(file)
    # Also in tables, text boxes and tracked insertions, which `document.paragraphs` leaves out.
    found = document.element.body.xpath(".//w:p[not(ancestor::*[local-name()='Fallback'])]")
    runs = "./w:r | ./*[not(self::w:del or self::w:moveFrom or self::w:r)]//w:r"
    blocks = ["".join(run.text for run in paragraph.xpath(runs)) for paragraph in found]
    return _described([*blocks, *(comment.text for comment in document.comments)], document.core_properties)


def _powerpoint(file: IO[bytes], zone: str) -> Contents:
    import pptx

    presentation = pptx.Presentation(file)
    blocks: list[str] = []
    for slide in presentation.slides:
        blocks += _shape_texts(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            blocks += (paragraph.text for paragraph in notes.paragraphs)
    return _described(blocks, presentation.core_properties)


def _shape_texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield from (paragraph.text for paragraph in shape.text_frame.paragraphs)
        elif getattr(shape, "has_table", False):
            yield from (" | ".join(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _shape_texts(getattr(shape, "shapes", ()))


def _described(blocks: list[str], about: Any) -> Contents:
    # A file made from a template keeps the template's time of creation.
    time = about.modified or about.created
    return Contents(blocks, about.title or "", about.author or "", time and time.replace(tzinfo=UTC))


_READERS: dict[str, Callable[[IO[bytes], str], Contents]] = {
    "PDF": _pdf,
    "Word": _word,
    "PowerPoint": _powerpoint,
}
