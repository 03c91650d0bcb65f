"""Custom analytics. Their code comes from the workspace's folder or an installed package, never from a caller."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from hubbub.errors import HubbubError, NotFoundError
from hubbub.query.syntax import all_of
from hubbub.table import Table
from hubbub.workspace.operation import operation
from hubbub.workspace.periodic import Job, periodic_jobs
from hubbub.workspace.saving import Saving

if TYPE_CHECKING:
    from hubbub.export.analytics.programs import Program
    from hubbub.export.results import Result


class Analytics(Saving):
    @operation("read", "GET /api/analytics")
    def analytics(self) -> Table:
        """Lists the custom analytics: each one's schedule, its last good result, and any error since."""
        from hubbub.export.analytics.keeping import RUNS, Run
        from hubbub.export.analytics.programs import find_programs
        from hubbub.query.results import TEXT, WHOLE, table_of, time_type

        programs, runs = find_programs(self.folder), self.store.state.all(RUNS, Run)
        rows = []
        for name in sorted({*programs, *runs}):
            run = runs.get(name, Run())
            row: dict[str, Any] = {"name": name, "rows": run.rows, "error": run.error.rpartition("\n")[2]}
            row["last_success"] = run.succeeded and datetime.fromtimestamp(run.succeeded, UTC)
            try:
                program = self._analytic(name)()
                row |= {"description": program.description, "every": program.options.every}
            except HubbubError as error:
                row["error"] = str(error)
            rows.append(row)
        columns = {"name": TEXT, "description": TEXT, "every": TEXT, "rows": WHOLE}
        return table_of(rows, columns | {"last_success": time_type(self.store.zone), "error": TEXT}, {})

    @operation("admin", "POST /api/analytics/{name}/run")
    def run_analytic(self, name: str) -> int:
        """Runs a custom analytic, and keeps its result as the table of that name. Returns the number of rows."""
        from hubbub.export.analytics.keeping import RUNS, Run, check_name, keep
        from hubbub.export.analytics.running import run_program

        read, store = self._analytic(name), self.store
        check_name(store, name)
        with store.lock(f"analytic-{name}"):
            try:
                program = read()
                with closing(self._analytic_input(program)) as pieces:
                    rows = run_program(program, pieces, self.workers)
                keep(store, name, rows)
            except HubbubError as error:
                last = store.state.get(RUNS, name, Run) or Run()
                store.state.put(RUNS, name, Run(last.succeeded, last.rows, str(error)))
                raise
            store.state.put(RUNS, name, Run(time.time(), len(rows)))
        return len(rows)

    @operation("read", "GET /api/analytics/{name}")
    def analytic(self, name: str) -> Table:
        """The last good result of a custom analytic."""
        if not self._has_result(name):
            self._analytic(name)
            raise NotFoundError(f"{name} has no result yet. Run it with `hubbub analytics run {name}`.")
        return self.sql(f"SELECT * FROM `{name}`")

    @operation("owner")
    def analytic_error(self, name: str) -> str:
        """Why its last run failed, with the traceback; empty if it did not."""
        from hubbub.export.analytics.keeping import RUNS, Run

        return (self.store.state.get(RUNS, name, Run) or Run()).error

    @operation("admin", "DELETE /api/analytics/{name}")
    def remove_analytic(self, name: str) -> None:
        """Removes the result of a custom analytic. Its code stays."""
        from hubbub.export.analytics.keeping import RUNS, drop

        if self._has_result(name):
            drop(self.store, name)
        elif not self.analytic_error(name):
            raise NotFoundError(f"There is no result named {name!r}. `hubbub analytics list` shows them.")
        self.store.state.delete(RUNS, name)

    @periodic_jobs
    def _scheduled_analytics(self) -> Iterator[Job]:
        from hubbub.export.analytics.programs import find_programs
        from hubbub.query.periods import Step

        for name, read in find_programs(self.folder).items():
            every = "1m"  # a file that cannot be read is run too, so that its fault shows in the status
            with suppress(HubbubError):
                every = read().options.every
            if every:
                yield Job(f"analytic {name}", Step.of(every).seconds, partial(self.run_analytic, name))

    def _analytic(self, name: str) -> "Callable[[], Program]":
        from hubbub.export.analytics.programs import find_programs

        if read := find_programs(self.folder).get(name):
            return read
        raise NotFoundError(f"There is no analytic named {name!r}: it would be the file analytics/{name}.py.")

    def _has_result(self, name: str) -> bool:
        from hubbub.export.analytics.keeping import result_names

        return name in result_names(self.store)

    def _analytic_input(self, program: "Program") -> Generator[pa.Table, None, None]:
        from hubbub.export.analytics.running import check_columns, signal_rows
        from hubbub.export.results import Result

        options = program.options
        narrowing = options.saved, options.query, options.since, options.until
        if options.sql:
            result = Result.of_sql(program.name, self.store, options.sql)
        elif options.saved and self.saved_query(options.saved).kind != "search":
            result = self._whole_result(*narrowing)
        else:
            yield from signal_rows(self.store, program, *self._search_condition(*narrowing, noise=options.noise))
            return
        with closing(result):
            check_columns(program, result.schema.names)
            yield from (piece.select(list(options.columns) or piece.column_names) for piece in result.pieces)

    def _search_condition(
        self, saved: str, query: str, since: str | None, until: str | None, *, noise: bool
    ) -> tuple[str, dict[str, Any]]:
        """All the matches of a search, saved or not."""
        given = self.saved_query(saved).arguments if saved else {}
        query = all_of(given.get("q", ""), query)
        since, until = since or given.get("since"), until or given.get("until")
        return self.condition(query, since, until, noise or given.get("noise", False), numbers=not query.strip())

    def _whole_result(self, name: str, query: str, since: str | None, until: str | None) -> "Result":
        from hubbub.export.results import Result

        saved = self.saved_query(name)
        if saved.kind == "sql" and not (query or since or until):
            return Result.of_sql(name, self.store, saved.arguments["sql"])
        return Result.of(name, self.run_whole_query(name, query, since, until).arrow)
