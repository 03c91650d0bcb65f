from pathlib import Path
from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.options import FastOption
from hubbub.cli.output import Format, FormatOption, note, show

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="model", help="Score the model on your own labels, or tune it to them.")
_FILE = typer.Argument(exists=True, dir_okay=False, help="A CSV or Excel file with a text and a label column.")
TextColumn = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column that holds the text.")]
LabelColumn = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column that holds the label.")]


@group.command()
def evaluate(
    file: Annotated[Path, _FILE],
    text: TextColumn = None,
    label: LabelColumn = None,
    mistakes: Annotated[int, typer.Option(min=0, help="How many of the worst mistakes to show.")] = 10,
    fast: FastOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Score sentiment on your labelled texts, with a confusion matrix and the worst mistakes."""
    import msgspec

    from hubbub.table import Table

    result = workspace().evaluate_model(file, text, label, mistakes, fast)
    if result.unjudged:
        note(f"Left out {result.unjudged} texts in other languages.")
    if form is not Format.table:
        return show(Table.of([msgspec.to_builtins(result)]), form)
    print(f"{result.rows} texts: accuracy {result.accuracy:.1%}, macro F1 {result.macro_f1:.1%}\n")
    print("Confusion matrix: your labels in rows, hubbub's in columns")
    show(Table.of({"label": given, **found} for given, found in result.confusion.items()), form)
    if result.mistakes:
        print("\nWorst mistakes")
        show(Table.of(msgspec.to_builtins(result.mistakes)), form)


@group.command()
def tune(
    file: Annotated[Path | None, _FILE] = None,
    text: TextColumn = None,
    label: LabelColumn = None,
    form: FormatOption = Format.table,
) -> None:
    """Adapt sentiment to your labelled texts, and to the labels that you corrected on the pages."""
    from hubbub.table import Table

    result = workspace().tune_model(file, text, label)
    rows = [
        {"held_out": name, "rows": scores.rows, "accuracy": scores.accuracy, "macro_f1": scores.macro_f1}
        for name, scores in (("before", result.before), ("after", result.after))
    ]
    show(Table.of(rows), form)
    if result.kept:
        note("New signals now get the tuned labels. `hubbub reanalyze` applies them to stored ones.")
    else:
        note("Tuning did not help on held-out rows, so nothing changed. Try more labelled texts.")


@group.command()
def reset() -> None:
    """Go back to the model without your tuning."""
    workspace().reset_model()
