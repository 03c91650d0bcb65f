from pydantic import Field

from hubbub.settings.section import Section


class RulesSettings(Section):
    off: list[str] = Field(default=[], description='Packs to leave unused, such as ["finance"].')
    subject: list[str] = Field(
        default=[],
        description="Names, handles and words that show that a post is on the workspace's subject. "
        "Such a post is never marked as off the subject.",
    )
    off_subject: list[str] = Field(
        default=[],
        description="Words and phrases that show that a post is about something else, such as "
        '"apple pie" in a workspace about Apple. Such a post is marked as noise.',
    )
