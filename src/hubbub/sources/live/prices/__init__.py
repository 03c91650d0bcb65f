"""Share prices, from files or a provider, tagged so that they join mentions."""

from collections.abc import Iterator
from datetime import date
from typing import Any, BinaryIO

from pydantic import Field

from hubbub.errors import UsageError
from hubbub.signal import Record
from hubbub.sources.live.folder import FolderSettings, existing, fingerprint
from hubbub.sources.live.rows import READING, checked, read_options
from hubbub.sources.live.watching import Watch
from hubbub.sources.reader import Checkpoint, Duration, Reader, SecretVariable


class PricesSettings(FolderSettings):
    target: str = Field(
        min_length=1, description="A folder or file of prices, `tiingo`, or an address with {symbol} in it."
    )
    every: Duration = Field(default=3_600, description="Time between polls, such as 30s, 5m or 1h.")
    ticker: list[str] = Field(default=[], description="A ticker to read. Default: the master list's.")
    start: str = Field(
        default="", pattern=r"^(\d{4}-\d\d-\d\d)?$", description="The first day to fetch. Default: 5 years ago."
    )
    interval: str = Field(
        default="daily", pattern=r"^(daily|\d+(min|hour))$", description="For Tiingo: daily, or such as 5min."
    )
    token_env: SecretVariable = Field(
        default="", description="The variable with the provider's token. For Tiingo: TIINGO_API_KEY."
    )
    base_url: str = Field(default="https://api.tiingo.com", description="Tiingo's address.")

    @property
    def is_provider(self) -> bool:
        return self.target == "tiingo" or self.target.startswith(("http://", "https://"))


class PricesReader(Reader[PricesSettings]):
    """Daily bars or ticks for the master list's tickers, from files or a provider."""

    adjustable = (*READING, "pattern", "settle", "encoding")

    def prepare(self) -> list[PricesSettings]:
        settings = self.settings
        if not settings.is_provider:
            return [checked(settings, target=existing(settings.target))]
        if settings.target != "tiingo" and "{symbol}" not in settings.target:
            raise UsageError("The address needs {symbol} in it, as in https://HOST/daily/{symbol}?from={start}.")
        if ("{token}" in settings.target) and not settings.token_env:
            raise UsageError("An address with {token} needs --token-env.")
        try:
            date.fromisoformat(settings.start or "2000-01-01")
        except ValueError:
            raise UsageError(f"--start {settings.start} is not a date.") from None
        return [checked(settings)]

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        from hubbub.sources.live.prices.bars import read_prices, symbol_in_name
        from hubbub.sources.live.prices.providers import Provider

        settings = self.settings
        options = read_options(settings, self.context, dataset=None, encoding=settings.encoding or None)
        if settings.is_provider:
            return Provider(settings, self.context, options).read(cursor)

        def read_file(stream: BinaryIO, name: str) -> Iterator[Record]:
            return read_prices(stream, name, options, symbol_in_name(name), settings.ticker)

        watch = Watch(self.context.folder / settings.target, settings.pattern, settings.settle, self.context)
        return watch.read(cursor, fingerprint(options, settings.ticker), read_file)
