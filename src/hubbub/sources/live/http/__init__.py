"""Any JSON API."""

from collections.abc import Iterator
from typing import Any

from hubbub.signal import Record
from hubbub.sources.context import Context
from hubbub.sources.live.http.requests import Api
from hubbub.sources.live.http.settings import HttpSettings
from hubbub.sources.live.rows import READING, checked
from hubbub.sources.reader import Checkpoint, Reader


class HttpReader(Reader[HttpSettings]):
    """Records from any JSON API, with paging, authentication and an incremental field."""

    owner_only = False
    adjustable = (*READING, "overlap", "max_pages")

    def __init__(self, settings: HttpSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.api = Api(settings, context)

    def prepare(self) -> list[HttpSettings]:
        from hubbub.sources.tables.paths import FieldPath

        for path in (self.settings.next, self.settings.incremental):
            FieldPath(path)
        return [checked(self.settings)]

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        from hubbub.sources.live.http.poll import Poll

        return Poll(self.api, cursor).run()
