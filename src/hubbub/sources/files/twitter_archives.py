"""A Twitter account archive names its author once, in `account.js`, and not in the tweets."""

import re
from collections.abc import Iterator

from hubbub.signal import Record, Signal
from hubbub.sources.files.formats import ARCHIVE_ASSIGNMENT

_FIELD = re.compile(r'"(username|accountId)"\s*:\s*"(\w+)"')


class ArchiveOwners:
    def __init__(self) -> None:
        self._by_folder: dict[str, dict[str, str]] = {}

    def read(self, head: bytes, path: str, listed: bool, records: Iterator[Record]) -> Iterator[Record]:
        """The records of any JSON file, with the author filled in where it belongs to an archive."""
        text = head.decode("utf-8-sig", "replace")
        assignment = ARCHIVE_ASSIGNMENT.match(text)
        folder = path.rpartition("/")[0]
        if assignment and assignment[1] == "account":
            self._by_folder[folder] = dict(_FIELD.findall(text))
            return
        # Private messages and the like are read only when they are asked for by name.
        if assignment and listed and assignment[1] not in ("tweet", "tweets"):
            return
        owner = self._by_folder.get(folder) if assignment else None
        for record in records:
            if owner and isinstance(record, Signal) and not record.author:
                record.author = owner.get("username", "")
                record.tags |= {"author_id": [owner["accountId"]]} if "accountId" in owner else {}
            yield record
