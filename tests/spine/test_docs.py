import re
import shlex
import subprocess
import sys
import tomllib
from itertools import takewhile
from pathlib import Path

from hubbub.cli import build
from hubbub.settings import Settings
from scripts.write_references import DOCS, references

ROOT = Path(__file__).parents[2]


def test_the_generated_references_are_current():
    for name, text in references().items():
        assert (DOCS / name).read_text("utf-8") == text, "run `make docs`"
        assert "| None |" not in text, "a setting has no description"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    linked = {}
    for page in [ROOT / "README.md", *DOCS.rglob("*.md")]:
        targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
        linked[page] = {(page.parent / target).resolve() for target in targets}
        assert all(target.exists() for target in linked[page]), page
    assert set(DOCS.rglob("*.md")) <= linked[ROOT / "README.md"]


def blocks(language):
    for page in [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]:
        for block in re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S):
            yield page.name, block


def test_every_command_in_the_manual_has_only_options_that_exist():
    lines = [(page, line) for page, block in blocks("sh") for line in block.replace("\\\n", " ").splitlines()]
    commands = [(page, line.strip()) for page, line in lines if line.strip().startswith("hubbub ")]
    assert len(commands) > 150
    root = build()
    for page, line in commands:
        if line.startswith("hubbub add tickets"):  # an example plugin's
            continue
        words = shlex.split(re.sub(r" -w \S+", "", line), comments=True)[1:]
        command = root
        while hasattr(command, "get_command"):
            command = command.get_command(None, words.pop(0))
            assert command, f"{page}: {line}"
        options = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        words = takewhile(lambda word: word not in ("|", "&&"), words)
        assert {word for word in words if word.startswith("--")} <= options, f"{page}: {line}"


def test_every_setting_in_the_manual_exists():
    shown = [tomllib.loads(block) for _, block in blocks("toml")]
    settings = [one for one in shown if one.keys() <= Settings.model_fields.keys()]
    assert len(settings) > 10
    for one in settings:
        Settings.model_validate(one)


def test_links_to_a_heading_find_it():
    for page in DOCS.rglob("*.md"):
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)]+)\)", page.read_text("utf-8")):
            headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], page


def test_the_python_example_runs(tmp_path):
    (example,) = (block for page, block in blocks("python") if page == "python.md")
    (tmp_path / "posts.jsonl").write_text('{"text": "I want a refund", "time": "2026-03-03"}\n')
    done = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "I want a refund" in done.stdout, done.stderr
