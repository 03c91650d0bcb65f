"""Measures, models and correlation."""

from typing import TYPE_CHECKING

from hubbub.query.saved import STATE_KIND, SavedQuery, pack_queries
from hubbub.table import Table
from hubbub.workspace.asking import Asking, Count
from hubbub.workspace.operation import operation

if TYPE_CHECKING:
    from hubbub.query.aggregates import Question
    from hubbub.query.models import Expression


class Measuring(Asking):
    def _saved(self) -> dict[str, SavedQuery]:
        from hubbub.packs import active_packs

        return pack_queries(active_packs(self.folder, self.settings)) | self.store.state.all(STATE_KIND, SavedQuery)

    def _expression(self, formula: str, draft: SavedQuery | None = None) -> "Expression":
        """`draft` is a model that is about to be saved."""
        from hubbub.query.models import Model, read_expression

        models = {
            saved.name: Model(str(saved.arguments.get("expression", "")), str(saved.arguments.get("q", "")))
            for saved in [*self._saved().values(), *filter(None, [draft])]
            if saved.kind == "measure"
        }
        return read_expression(formula, models)

    def _question(
        self, q: str, since: str | None, until: str | None, by: list[str] | str | None, count: str, noise: bool
    ) -> "Question":
        from hubbub.query.aggregates import Question
        from hubbub.query.fields import find_field

        request = self._request()
        names = " ".join([by] if isinstance(by, str) else by or ()).replace(",", " ").split()
        fields = {field.name: field for field in (find_field(request, name) for name in names)}
        return Question(request, q, request.period(since, until), list(fields.values()), count, noise)

    @operation("read", "GET /api/measure")
    def measure(
        self,
        expression: str,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        every: str | None = None,
        by: list[str] | None = None,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """Works out a formula such as `avg(close)`: for each step of `every`, and each value of the fields `by`."""
        from hubbub.query.measures import measure

        return measure(self._question(q, since, until, by, count, noise), self._expression(expression), every)

    @operation("read", "GET /api/correlate")
    def correlate(
        self,
        a: str,
        b: str,
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        every: str = "1d",
        by: str | None = None,
        lags: int = 5,
        raw: bool = False,
        count: Count = "auto",
        noise: bool = False,
    ) -> Table:
        """How two formulas move together over time, or across the values of the field `by`.

        At a positive lag, `a` comes first. Unless `raw`, prices become returns and trends become changes.
        """
        from hubbub.query.correlation import correlate

        question = self._question(q, since, until, by, count, noise)
        return correlate(question, [self._expression(a), self._expression(b)], [a, b], every, lags, raw)
