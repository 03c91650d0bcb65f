"""A reader that does what a test tells it to."""

from uuid import uuid4

from hubbub.plugin import Reader, ReaderSettings, Signal

SCRIPTS = {}


class ScriptedSettings(ReaderSettings):
    stream: bool = False


class ScriptedReader(Reader[ScriptedSettings]):
    """Runs the script that its target names."""

    @property
    def streams(self):
        return self.settings.stream

    def read(self, cursor):
        return SCRIPTS[self.settings.target](self, cursor)


def add(workspace, name, script, **settings):
    SCRIPTS[name] = script
    workspace.add_source("scripted", name, name=name, **settings)


def tick(**fields):
    """A new signal with no text, which is stored without analysis."""
    return Signal(**{"id": f"test:{uuid4().hex}", "source": "test", "type": "tick"} | fields)
