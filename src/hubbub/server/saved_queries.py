"""One URL for each saved query, in the flat forms that BI and GIS tools read."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from hubbub.server.callers import Caller, Needs, Space
from hubbub.server.openapi import described
from hubbub.server.replies import MEDIA_TYPES, Form, table_reply
from hubbub.table import Table
from hubbub.workspace import Workspace

router = APIRouter(tags=["Saving"])
_FOR_SCREENS = ["snippet", "highlights", "title_highlights"]
_FORMS: dict[Form, str] = {"json": "flat JSON", "csv": "CSV", "xml": "XML", "geojson": "GeoJSON"}


class NeedsQuery(Needs):
    """The read scope, or a key that was made for this one query."""

    async def __call__(self, request: Request) -> Caller:
        caller: Caller = request.state.caller
        if not caller.query or caller.query != request.path_params["name"]:
            return await super().__call__(request)
        if request.query_params.keys() & {"q", "since", "until", "limit"}:
            raise HTTPException(403, "This key opens the query as it was saved, and cannot change it.")
        return caller


def _rows(ws: Workspace, name: str, q: str, since: str | None, until: str | None, limit: int | None) -> Table:
    rows = ws.run_query(name, q, since, until, limit) if limit else ws.run_whole_query(name, q, since, until)
    return Table(rows.arrow.drop_columns(_FOR_SCREENS)) if ws.saved_query(name).kind == "search" else rows


def _add_route(form: Form, label: str) -> None:
    path, needs = f"/api/queries/{{name}}.{form}", [Depends(NeedsQuery("read"))]

    @router.head(path, dependencies=needs, include_in_schema=False)  # GIS tools ask before they fetch
    @router.get(
        path,
        operation_id=f"query_as_{form}",
        dependencies=needs,
        **described(
            f"Runs a saved query, and gives its rows as {label}.\n\n"
            "A key that was made for this query alone may be given in the URL, as `key`.",
            "read",
            media_type=MEDIA_TYPES[form],
        ),
    )
    def run(
        ws: Space,
        name: str,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        limit: Annotated[int | None, Query(ge=1)] = None,
    ) -> Response:
        return table_reply(_rows(ws, name, q, since, until, limit), form, bare=True)


for _form, _label in _FORMS.items():
    _add_route(_form, _label)
