"""Limits on what one file may ask of the machine. All are far above what real files need."""

from hubbub.errors import LimitError

MEGABYTE = 1 << 20

# One JSON record, text, page or feed.
RECORD_BYTES = 32 * MEGABYTE
# One e-mail with its attachments, or the XML inside one Word or PowerPoint file.
DOCUMENT_BYTES = 128 * MEGABYTE
JSON_DEPTH = 200
# Archives and compression inside one another. A .tar.gz is two.
PACKING_DEPTH = 6
# A file may unpack to this much, and beyond it to a multiple of its own size.
FREE_UNPACKED_BYTES = 256 * MEGABYTE
UNPACKING_RATIO = 500


class UnpackingError(LimitError):
    """Ends the reading of the outermost file, not only of the member that was being read."""


class Allowance:
    """Counts all that comes out of one file, through every layer."""

    def __init__(self) -> None:
        self._packed = 0
        self._unpacked = 0

    def earn(self, count: int) -> None:
        self._packed += count

    def spend(self, count: int) -> None:
        self._unpacked += count
        if self._unpacked > max(FREE_UNPACKED_BYTES, UNPACKING_RATIO * self._packed):
            raise UnpackingError(
                f"The file unpacks to over {UNPACKING_RATIO} times its size, so the rest was not read. "
                "If that is expected, unpack it first."
            )


def too_large(what: str, limit: int) -> LimitError:
    return LimitError(f"{what} is larger than the limit of {limit // MEGABYTE} MB. Split it.")
