"""Packs: folders of dictionaries, rules, saved queries, alerts, dashboards and source templates."""

from pathlib import Path

from hubbub.settings import Settings

BUILT_IN = {name: Path(__file__).parent / name for name in ("voice-of-customer", "finance", "live-event")}


def all_packs(workspace: Path) -> dict[str, Path]:
    """By name: the built-in packs, then the workspace's own. One with a built-in name replaces that."""
    own = sorted(path for path in workspace.glob("packs/[!.]*") if path.is_dir())
    return BUILT_IN | {path.name: path for path in own}


def active_packs(workspace: Path, settings: Settings) -> list[Path]:
    """The folders of the packs that are on. Where two disagree, the later one wins."""
    return [path for name, path in all_packs(workspace).items() if name not in settings.rules.off]
