import re
from pathlib import Path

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
