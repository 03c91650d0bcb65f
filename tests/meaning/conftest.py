import pytest

from hubbub.settings import Settings
from hubbub.signal import Signal
from hubbub.text.analyser import Analyser
from hubbub.text.model import Model


@pytest.fixture(scope="session")
def model():
    return Model()


@pytest.fixture(scope="session")
def analyse(model, tmp_path_factory):
    """With the built-in packs."""
    analyser = Analyser(model, tmp_path_factory.mktemp("plain"), Settings())
    return lambda text, type="post", **fields: analyser.analyse(
        Signal(id="", source="", type=type, text=text, **fields)
    )


@pytest.fixture
def with_pack(model, tmp_path):
    """Gives a function that analyses with these rules on top of the built-in packs."""

    def build(rules="", settings=None, **files):
        folder = tmp_path / "packs/own"
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in {"rules_toml": rules, **files}.items():
            (folder / name.replace("_", ".")).write_text(content, "utf-8")
        analyser = Analyser(model, tmp_path, Settings(rules=settings or {}))
        return lambda text, **fields: analyser.analyse(Signal(id="", source="", type="post", text=text, **fields))

    return build
