"""Exports to databases and files."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError
from xxhash import xxh3_64_hexdigest

from hubbub.errors import UsageError
from hubbub.settings import describe_faults, edit_settings, read_settings
from hubbub.settings.export import Export, ScheduledExport
from hubbub.table import Table
from hubbub.workspace.analytics import Analytics
from hubbub.workspace.operation import operation
from hubbub.workspace.periodic import Job, periodic_jobs
from hubbub.workspace.starting import Starting

if TYPE_CHECKING:
    from hubbub.export.results import Result
    from hubbub.export.selection import Selection

AnExport = TypeVar("AnExport", bound=Export)
_SQLITE_ENDINGS = (".db", ".sqlite", ".sqlite3")


class Exporting(Starting, Analytics):
    @operation("owner")
    def export(
        self, target: str | os.PathLike[str], query: str = "", *, replace: bool = False, **options: Any
    ) -> Table:
        """Writes the star schema, or one query's rows, to a database or to files. Says how many rows each table got.

        The options are `since`, `until`, `saved`, `sql`, `format`, `pseudonymise`, `prefix` and `password_env`.
        `replace` writes all anew, also over another workspace's export or a file that this workspace did not write.
        """
        return self._export(_checked(Export, target, query=query, **options), Path.cwd(), replace)

    @operation("owner")
    def schedule_export(
        self, target: str | os.PathLike[str], query: str = "", *, every: str, replace: bool = False, **options: Any
    ) -> Table:
        """Exports now and, if that works, has `serve` and `collect` repeat it. `about` has the schedule's `name`."""
        from hubbub.export.databases.address import Address
        from hubbub.query.periods import Step

        export = _checked(ScheduledExport, target, query=query, every=every, **options)
        Step.of(every)
        address = Address(export.target) if _is_database(export.target) else None
        if address and address.has_password:
            raise UsageError("That address holds a password, which would be stored. Use --password-env.")
        path = address.file if address else Path(export.target).expanduser().resolve()
        if path:
            export = export.model_copy(update={"target": f"{'sqlite:///' if address else ''}{path}"})
        done = self._export(export, Path.cwd(), replace)
        label = " ".join((path.name if path else export.target.partition("?")[0].rpartition("/")[2], export.saved))
        with edit_settings(self.folder) as settings:
            scheduled = settings.setdefault("export", {}).setdefault("scheduled", {})
            name = _schedule_name(
                export, re.sub(r"\W+", "-", label).strip("-"), read_settings(self.folder).export.scheduled
            )
            scheduled[name] = export.model_dump(exclude_defaults=True) | {"every": every}
        self.reload_settings()
        return Table(done.arrow, done.about | {"name": name})

    @periodic_jobs
    def _scheduled_exports(self) -> Iterator[Job]:
        from hubbub.query.periods import Step

        for name, export in read_settings(self.folder).export.scheduled.items():
            yield Job(f"export {name}", Step.of(export.every).seconds, partial(self._export, export, self.folder))

    def _export(self, export: Export, base: Path, replace: bool = False) -> Table:
        """A relative path starts at `base`."""
        from hubbub.export.selection import Selection

        if not _is_database(export.target):
            from hubbub.export.files import Files

            if export.prefix or export.password_env:
                raise UsageError("A prefix and a password belong to a database, and the target is not one.")
            path = (base / Path(export.target).expanduser()).resolve()
            files = Files(self.store, path, export.format, replace)
            with self._turn_to_export(str(path)), self._exported_rows(export) as rows:
                return files.of_selection(rows) if isinstance(rows, Selection) else files.of_result(rows)

        from hubbub.export.databases.address import Address
        from hubbub.export.databases.mirror import Mirror

        if export.format:
            raise UsageError("A format belongs to files, and the target is a database.")
        address = Address(export.target, export.password_env, base)
        with (
            self._turn_to_export(address.name),
            self._exported_rows(export) as rows,
            address.connected(self._export_identity(), export.prefix) as database,
        ):
            mirror = Mirror(database)
            return (
                mirror.of_selection(rows, replace) if isinstance(rows, Selection) else mirror.of_result(rows, replace)
            )

    def _turn_to_export(self, place: str) -> AbstractContextManager[bool]:
        return self.store.lock(f"export-{xxh3_64_hexdigest(os.fsencode(place))}")

    @contextmanager
    def _exported_rows(self, export: Export) -> "Iterator[Selection | Result]":
        from hubbub.export.results import Result
        from hubbub.export.selection import Selection
        from hubbub.resolve.pseudonyms import Pseudonyms

        query, since, until = export.query, export.since or None, export.until or None
        if export.saved and export.sql:
            raise UsageError("Export a saved query or SQL, not both.")
        analytic = export.saved and export.saved not in self._saved() and self._has_result(export.saved)
        if export.sql or analytic:
            if query or since or until:
                raise UsageError("SQL and the result of an analytic cannot be narrowed by a query or a period.")
            sql = export.sql or f"SELECT * FROM `{export.saved}`"
            result = Result.of_sql(export.saved or "result", self.store, sql, sandboxed=not analytic)
        elif export.saved and self.saved_query(export.saved).kind != "search":
            result = self._whole_result(export.saved, query, since, until)
        else:
            condition = self._search_condition(export.saved, query, since, until, noise=True)
            yield Selection(self.store, *condition, Pseudonyms.for_export(self.store) if export.pseudonymise else None)
            return
        with closing(result):
            if export.pseudonymise:
                result.refuse_text()
            yield result

    def _export_identity(self) -> str:
        """Tells this workspace's tables from another's."""
        with self.store.lock("export"):
            if not (identity := self.store.state.get("export", "identity", str)):
                self.store.state.put("export", "identity", identity := secrets.token_hex(8))
        return identity


def _checked(shape: type[AnExport], target: str | os.PathLike[str], **options: Any) -> AnExport:
    try:
        return shape(target=os.fspath(target), **{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise UsageError(describe_faults(error)) from None


def _is_database(target: str) -> bool:
    # A mistyped address must not become a folder that has the password in its name.
    return bool(re.match(r"[\w+]{2,}:/", target)) or target.lower().endswith(_SQLITE_ENDINGS)


def _schedule_name(export: Export, label: str, scheduled: dict[str, ScheduledExport]) -> str:
    """That of the schedule which writes to the same place, or else a free one."""
    for name, other in scheduled.items():
        same = ("target", "prefix", "saved", "format")
        if all(getattr(export, key) == getattr(other, key) for key in same) and bool(export.sql) == bool(other.sql):
            return name
    names = [label or "export", *(f"{label}-{number}" for number in range(2, len(scheduled) + 3))]
    return next(name for name in names if name not in scheduled)
