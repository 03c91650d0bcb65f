from typing import Annotated

from pydantic import Field, StringConstraints

from hubbub.settings.section import Section


class NamesSettings(Section):
    countries: list[Annotated[str, StringConstraints(pattern="^[A-Za-z]{2}$", to_upper=True)]] = Field(
        default=[],
        description='Countries that your texts mostly come from, such as ["AU"]. Their towns win over namesakes.',
    )
    exchanges: list[Annotated[str, StringConstraints(to_upper=True)]] = Field(
        default=[],
        description='Exchanges in order of preference, such as ["ASX"], for a code or a name that is on several. '
        "After these, a bare code means the US listing.",
    )
