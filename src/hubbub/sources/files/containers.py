"""Folders, archives and compressed files: what is in them, and what of it is worth reading."""

import bz2
import gzip
import lzma
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO, cast

import pyarrow as pa

from hubbub.errors import InputError
from hubbub.sources.files import limits
from hubbub.sources.files.streams import damaged

DECOMPRESSORS: dict[str, Callable[[BinaryIO], IO[bytes]]] = {
    "gzip": lambda stream: cast("IO[bytes]", gzip.open(stream)),  # noqa: SIM115
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}
COMPRESSION_SUFFIX = re.compile(r"\.(gz|gzip|bz2|xz|zst|zstd)$", re.IGNORECASE)

_WORKSPACE_FOLDERS = ("packs", "places", "model")
_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini", "hubbub.toml")
_TWITTER_MANIFEST = re.compile(r"(.*/|)data/manifest\.js")
_TWITTER_DATA = re.compile(r"data/(account|tweets?(-part\d+)?)\.js")
_OFFICE_PARTS = {
    "xl/workbook.xml": "excel",
    "xl/workbook.bin": "excel",
    "word/document.xml": "Word",
    "word/document2.xml": "Word",
    "ppt/presentation.xml": "PowerPoint",
}


def is_clutter(name: str) -> bool:
    """Hidden files, editors' locks and the like, anywhere on a member's path."""
    parts = PurePosixPath(name).parts
    return any(part in _CLUTTER or (part.startswith((".", "~$")) and part != "..") for part in parts)


def worth_reading(names: list[str]) -> list[str]:
    """Of a Twitter account archive, only the tweets: the rest is private messages, adverts and a viewer."""
    # Browsers save a page's frames and scripts in a folder beside it.
    assets = {name.rpartition(".")[0] for name in names if name.endswith((".html", ".htm"))}
    names = [name for name in names if "_files/" not in name or name.partition("_files/")[0] not in assets]
    roots = [match[1] for name in names if (match := _TWITTER_MANIFEST.fullmatch(name))]
    roots = [root for root in roots if f"{root}data/account.js" in names]
    return sorted(
        name
        for name in names
        if not is_clutter(name)
        and all(_TWITTER_DATA.fullmatch(name, len(root)) for root in roots if name.startswith(root))
    )


def folder_files(folder: Path) -> Iterator[Path]:
    """Also each folder that cannot be listed, so that the attempt to read it is reported."""
    names: list[str] = []
    closed: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=closed.append):
        own_data = _WORKSPACE_FOLDERS if "hubbub.toml" in files else ()
        folders[:] = [name for name in folders if not is_clutter(name) and name not in own_data]
        paths = (Path(parent, name) for name in files)
        # Pipes and devices would block. A broken link is kept, to be reported.
        names += (path.relative_to(folder).as_posix() for path in paths if path.is_file() or not path.exists())
    yield from (folder / name for name in worth_reading(names))
    yield from (Path(error.filename) for error in closed)


def office_kind(archive: zipfile.ZipFile) -> str | None:
    """Office files are zip archives too."""
    names = set(archive.namelist())
    if "mimetype" in names and "content.xml" in names:
        with open_member(archive, archive.getinfo("mimetype")) as mimetype:
            if b"spreadsheet" in mimetype.read(100):
                return "excel"
        raise InputError("OpenDocument texts and slides are not read. Save it as .docx, .pptx or PDF.")
    return next((kind for part, kind in _OFFICE_PARTS.items() if part in names), None)


def check_office_size(archive: zipfile.ZipFile) -> None:
    parts = (member for member in archive.infolist() if member.filename.endswith((".xml", ".rels")))
    if sum(member.file_size for member in parts) > limits.DOCUMENT_BYTES:
        raise limits.too_large("The document's XML", limits.DOCUMENT_BYTES)


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except (ValueError, NotImplementedError) as error:
        raise damaged(error) from None


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except ValueError as error:
        raise damaged(error) from None
    except RuntimeError:
        raise InputError("It needs a password, or is packed in an unusual way. Unpack the archive first.") from None
