"""Search, facets, charts and SQL.

Most operations share these parameters. `q` is a query. `since` and `until` are times, or lengths such as `7d`.
`count` is auto (articles once for each story), signals or stories. `noise` shows what is marked as noise.
"""

from typing import TYPE_CHECKING, Any, Literal

from hubbub.table import Table
from hubbub.workspace.base import WorkspaceBase
from hubbub.workspace.operation import operation

if TYPE_CHECKING:
    from hubbub.query.matches import Matches
    from hubbub.query.request import Request

Count = Literal["auto", "signals", "stories"]
Sort = Literal["newest", "oldest", "relevance", "written"]


class Asking(WorkspaceBase):
    def _request(self) -> "Request":
        from hubbub.query.request import Request

        return Request(self.store, self.settings)

    def _matches(
        self, q: str, since: str | None, until: str | None, count: str, noise: bool, numbers: bool = False
    ) -> "Matches":
        from hubbub.query.matches import Matches

        request = self._request()
        return Matches.of(request, [q], request.period(since, until), count, noise, numbers)

    def condition(
        self,
        q: str,
        since: str | None = None,
        until: str | None = None,
        noise: bool = True,
        numbers: bool = True,
    ) -> tuple[str, dict[str, Any]]:
        """The query as SQL and its parameters, for `SELECT ... FROM signal_rows FINAL WHERE`."""
        matches = self._matches(q, since, until, "signals", noise, numbers)
        sql = matches.condition
        return sql, matches.request.parameters(sql)

    @operation("read", "GET /api/search")
    def search(
        self,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        sort: Sort = "newest",
        limit: int = 20,
        after: str | None = None,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """Finds signals. For the next page, pass `next` from the answer as `after`."""
        from hubbub.query.hits import search

        return search(self._matches(q, since, until, count, noise), sort, limit, after)

    @operation("read", "GET /api/written-mark")
    def written_mark(self) -> str:
        """A cursor for this moment: as `after`, with sort=written, it finds what has been stored since."""
        from hubbub.query.hits import written_mark

        return str(written_mark(self.store, self._request().catalog.mark))

    @operation("read", "GET /api/signal")
    def signal(self, id: str) -> dict[str, Any]:
        """One signal, with its entities, topics and facts, and the other copies of its story."""
        from hubbub.query.documents import document

        return document(self._request(), id)

    @operation("read", "GET /api/top/{field}")
    def top(
        self,
        field: str,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        by: Literal["count", "change", "distinctive", "negative", "positive"] = "count",
        contains: str = "",
        within: str = "",
        limit: int = 20,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """Ranks the values of a field. `within` opens a topic group into the wordings that it holds."""
        from hubbub.query.facets import members, top
        from hubbub.query.fields import find_field
        from hubbub.query.matches import Matches

        request = self._request()
        ranked = find_field(request, field)
        matches = Matches.of(request, [q], request.period(since, until), count, noise, ranked.admits_numbers)
        return top(matches, members(request, ranked, within) if within else ranked, by, contains, limit)

    @operation("read", "GET /api/timeline")
    def timeline(
        self,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        every: str = "auto",
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """Counts and sentiment over time."""
        from hubbub.query.charts import timeline

        return timeline(self._matches(q, since, until, count, noise), every)

    @operation("read", "GET /api/week")
    def week(
        self,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """Counts and sentiment for each hour of each weekday. Monday is 1."""
        from hubbub.query.charts import week

        return week(self._matches(q, since, until, count, noise))

    @operation("read", "GET /api/map")
    def map_cells(
        self,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        zoom: int = 3,
        box: str | None = None,
        limit: int = 5000,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """Counts and sentiment by map cell, at a zoom from 0 to 20. `box` is south,west,north,east."""
        from hubbub.query.charts import map_cells

        return map_cells(self._matches(q, since, until, count, noise), zoom, box, limit, named=True)

    @operation("read", "GET /api/related")
    def related(
        self,
        name: str,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        kind: str | None = None,
        within: Literal["sentence", "paragraph", "document"] = "sentence",
        by: Literal["count", "strength"] = "count",
        limit: int = 20,
        evidence: int = 3,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """The topics, names and events that occur with a name, ticker or topic, with sentences as evidence."""
        from hubbub.query.related import related

        return related(self._matches(q, since, until, count, noise), name, kind, within, by, limit, evidence)

    @operation("read", "GET /api/facts")
    def facts(
        self,
        name: str | None = None,
        kind: str | None = None,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        background: bool = False,
        limit: int = 100,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """The facts in which a name has a role, newest first. `background` adds past and denied ones."""
        from hubbub.query.facts import list_facts

        return list_facts(self._matches(q, since, until, count, noise), name, kind, background, limit)

    @operation("read", "GET /api/discover")
    def discover(
        self,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        filters: list[str] | None = None,
        facets: list[str] | None = None,
        every: str = "auto",
        sort: Sort = "newest",
        limit: int = 20,
        facet_limit: int = 8,
        zoom: int | None = None,
        count: Count = "auto",
        noise: bool = False,
    ) -> dict[str, Table]:
        """Hits, timeline, facets and, given a zoom, the map. Each facet ignores its own field's filters."""
        from hubbub.query.discover import discover
        from hubbub.query.listing import USUAL_FACETS

        request = self._request()
        if facets is None:
            facets = [name for name in USUAL_FACETS if not self.settings.query.of(name).hidden]
        return discover(
            request,
            q,
            request.period(since, until),
            filters or [],
            facets,
            every=every,
            sort=sort,
            limit=limit,
            facet_limit=facet_limit,
            zoom=zoom,
            count=count,
            noise=noise,
        )

    @operation("read", "GET /api/fields")
    def fields(self) -> Table:
        """Everything that can be searched or ranked."""
        from hubbub.query.listing import list_fields

        return list_fields(self._request())

    @operation("admin", "PUT /api/fields/{name}")
    def set_field(
        self, name: str, label: str | None = None, group: str | None = None, hidden: bool | None = None
    ) -> None:
        """Gives a field a label or a group, or hides it from facets."""
        from hubbub.query.fields import find_field
        from hubbub.settings import edit_settings

        name = find_field(self._request(), name).name
        changes = {"label": label, "group": group, "hidden": hidden}
        with edit_settings(self.folder) as settings:
            shown = settings.setdefault("query", {}).setdefault("fields", {}).setdefault(name, {})
            shown.update({key: value for key, value in changes.items() if value is not None})
        self.reload_settings()

    @operation("read", "GET /api/rejects")
    def rejects(self, limit: int = 20) -> Table:
        """The records that could not be read, newest first, each with its cause."""
        from hubbub.query.documents import rejects

        return rejects(self._request(), limit)

    @operation("read", "POST /api/sql")
    def sql(self, sql: str) -> Table:
        """Runs read-only SQL on the views signals, entities, topics, facts and rejects."""
        from hubbub.query.users_sql import run_sql

        return Table(run_sql(self.store, sql))
