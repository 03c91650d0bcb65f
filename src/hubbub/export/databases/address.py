"""Where a database is, and how to speak of it without its password."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from hubbub.errors import HubbubError, UsageError
from hubbub.export.databases.dialects import Database, MySQL, PostgreSQL, SQLite
from hubbub.settings.section import secret
from hubbub.sources.secrets import masked, remember

_CONNECT_SECONDS = 15
# By the scheme of an address: the dialect, its driver and the extra that brings it.
_SERVERS: dict[str, tuple[type[Database], str, str]] = {
    **dict.fromkeys(("postgresql", "postgres"), (PostgreSQL, "postgresql+psycopg", "postgresql")),
    **dict.fromkeys(("mysql", "mariadb"), (MySQL, "mysql+pymysql", "mysql")),
}
_EXAMPLE = "Write it as postgresql://user@host/db, mysql://user@host/db or sqlite:///file.db."


class Address:
    def __init__(self, target: str, password_env: str = "", base: Path = Path()) -> None:
        """A relative path starts at `base`."""
        if re.match(r"[^/]*//[^/]*:[^?]*@[^?]*@", target):
            raise UsageError("The address has a second @. Write an @ in a password as %40, or use --password-env.")
        try:
            url = sa.make_url(target) if ":/" in target else sa.URL.create("sqlite", database=target)
        except (sa.exc.ArgumentError, ValueError):
            raise UsageError(f"That is not a database's address. {_EXAMPLE}") from None
        self._scheme = url.get_backend_name()
        if self._scheme not in ("sqlite", *_SERVERS) or not url.database:
            raise UsageError(f"An address needs a known kind of database, and the database's name. {_EXAMPLE}")
        self.has_password = any(map(remember, (url.password or "", *url.normalized_query.get("password", ()))))
        self._url = url.set(password=remember(secret(password_env))) if password_env else url
        self.file = (base / Path(url.database).expanduser()).resolve() if self._scheme == "sqlite" else None
        self.name = str(self.file or sa.URL.create(self._scheme, None, None, url.host, url.port, url.database))

    @contextmanager
    def connected(self, owner: str, prefix: str) -> Iterator[Database]:
        """Unless the block commits, the database is left as it was."""
        if self.file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with self._explained(sqlite3.Error), closing(sqlite3.connect(self.file, 60, isolation_level=None)) as file:
                yield SQLite(file, self.name, owner, prefix)
            return
        dialect, driver, extra = _SERVERS[self._scheme]
        url = self._url.set(drivername=driver)
        url = url.update_query_dict({"connect_timeout": str(_CONNECT_SECONDS), **url.query})
        try:
            engine = sa.create_engine(url)
        except ImportError:
            raise HubbubError(f'That database needs an extra. Install it with: pip install ".[{extra}]"') from None
        library = engine.dialect.loaded_dbapi
        arguments, options = engine.dialect.create_connect_args(url)
        # A driver raises TypeError for an option of the address that it does not know.
        with self._explained(library.Error, TypeError):
            connection = library.connect(*arguments, **options)
        with self._explained(library.Error), closing(connection):
            yield dialect(connection, self.name, owner, prefix)

    @contextmanager
    def _explained(self, *errors: type[Exception]) -> Iterator[None]:
        try:
            yield
        except errors as error:
            cause = masked(" ".join(str(error).split()))[:400].rstrip(".")
            raise HubbubError(f"Cannot export to {self.name}: {cause}.") from None
