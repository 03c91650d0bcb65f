"""A backup is one zip file: the workspace's settings and rules, and each table as compressed Arrow."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

import msgspec
import pyarrow as pa

from hubbub.errors import InputError, UsageError
from hubbub.settings import FILE_NAME, Settings, edit_settings
from hubbub.store import DATA_FOLDER, Store
from hubbub.store.contents import Contents, list_contents
from hubbub.store.schema import format_version
from hubbub.store.writer import writing

_MANIFEST = "backup.json"
_FOLDERS = ("packs", "places", "model", "analytics", "mappings")
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="zstd")


class Manifest(msgspec.Struct):
    format: int
    tables: list[Contents]
    files: list[str]


def write_backup(store: Store, folder: Path, path: Path) -> Manifest:
    """The backup is of one moment. The file appears only when it is whole."""
    if path.exists():
        raise UsageError(f"{path} exists. Name a new file.")
    files = chain([folder / FILE_NAME], *((folder / name).rglob("*") for name in _FOLDERS))
    manifest = Manifest(format_version(), [], [one.relative_to(folder).as_posix() for one in files if one.is_file()])
    draft = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                manifest.tables = _write_tables(store, archive)
                for name in manifest.files:
                    archive.write(folder / name, name)
                archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return manifest


def _write_tables(store: Store, archive: zipfile.ZipFile) -> list[Contents]:
    """Writes wait for the small tables alone: a read of the signals that has begun does not see later ones."""
    with ExitStack() as turn:
        turn.enter_context(writing(store))
        tables = sorted(list_contents(store), key=lambda contents: contents.table == "signal_rows")
        for contents in tables:
            with closing(contents.read(store)) as pieces:
                first = next(pieces, None)
                if contents is tables[-1]:
                    turn.close()
                _write_table(contents, first, pieces, archive)
    return tables


def _write_table(
    contents: Contents, first: pa.Table | None, others: Iterator[pa.Table], archive: zipfile.ZipFile
) -> None:
    with archive.open(f"tables/{contents.table}.arrow", "w", force_zip64=True) as member:
        if first is not None:
            with pa.ipc.new_stream(member, first.schema, options=_COMPRESSED) as stream:
                for piece in chain([first], others):
                    stream.write_table(piece)
                    contents.rows += len(piece)


def restore(path: Path, folder: Path) -> Manifest:
    """Into a new embedded workspace, which appears only when it is whole."""
    if (folder / DATA_FOLDER).exists():
        raise UsageError(f"{folder} already holds a workspace's data. Name a new folder with -w.")
    draft = folder / f"{DATA_FOLDER}.restoring"
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=Manifest)
            if manifest.format > format_version():
                raise InputError(f"{path} was made by a newer hubbub. Upgrade, then restore it.")
            folder.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(draft, ignore_errors=True)
            with closing(Store(draft, Settings(), format=manifest.format)) as store:
                for contents in manifest.tables:
                    contents.write(store, _read_table(archive, contents))
            archive.extractall(folder, manifest.files)
        with edit_settings(folder) as settings:
            settings.get("store", {}).pop("url", None)
            settings.get("store", {}).pop("cluster", None)
        draft.rename(folder / DATA_FOLDER)
    except (zipfile.BadZipFile, KeyError, msgspec.MsgspecError, pa.ArrowException) as error:
        raise InputError(f"{path} is damaged, or no hubbub backup: {error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return manifest


def _read_table(archive: zipfile.ZipFile, contents: Contents) -> Iterator[pa.Table]:
    with archive.open(f"tables/{contents.table}.arrow") as member:
        if contents.rows:
            yield from (pa.Table.from_batches([batch]) for batch in pa.ipc.open_stream(member))
        member.read()  # reaching the end checks the member's CRC
