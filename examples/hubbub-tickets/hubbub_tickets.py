"""A reader for an invented help desk, whose `GET /tickets?after=N` lists tickets in the order of their numbers."""

from datetime import datetime

from pydantic import Field

from hubbub.plugin import Checkpoint, Reader, ReaderSettings, SecretVariable, Signal


class TicketSettings(ReaderSettings):
    target: str = Field(description="The help desk's address.")
    token_env: SecretVariable = Field(default="DESK_TOKEN", description="The variable with the API token.")


class TicketReader(Reader[TicketSettings]):
    """Tickets of a help desk."""

    def read(self, cursor):
        url = f"{self.settings.target}/tickets"
        headers = {"Authorization": f"Bearer {self.context.secret(self.settings.token_env)}"}
        while tickets := self.http.get(url, params={"after": cursor or 0}, headers=headers).json():
            for ticket in tickets:
                yield Signal(
                    id=f"ticket:{url}/{ticket['number']}",
                    source=self.context.name,
                    type="ticket",
                    time=datetime.fromisoformat(ticket["opened"]),
                    text=ticket["text"],
                )
            cursor = tickets[-1]["number"]
            yield Checkpoint(cursor)
