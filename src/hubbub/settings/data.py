from typing import Annotated

from pydantic import Field

from hubbub.settings.section import Section


class DataSettings(Section):
    retention_days: dict[str, Annotated[float, Field(gt=0, le=100_000)]] = Field(
        default={}, description='How long each source\'s signals are kept, such as {reddit = 2, "*" = 365}.'
    )
    pseudonymise: bool = Field(
        default=False, description="Replace authors, handles and posts' links and ids on the way in, and keep no `raw`."
    )
