import importlib.util
import json
from itertools import product

import pytest

from hubbub import Signal, Workspace
from hubbub.errors import InputError, NotFoundError
from tests.conftest import missing


@pytest.fixture
def labelled(tmp_path):
    """An invented shop for which returns are bad news and orders good, however plainly they are put."""
    things, days = ["kettle", "lamp", "sofa", "rug", "desk", "clock"], ["Monday", "Tuesday", "Friday", "Sunday", "May"]
    rows = [
        f"The {thing} was {verb} on {day};{label}"
        for thing, day, (verb, label) in product(things, days, [("returned", "NEG"), ("ordered", "Positive")])
    ]
    path = tmp_path / "labels.csv"
    path.write_text("\n".join(["Text;Label", *rows]))
    return path


def test_tuning_learns_a_users_labels_and_can_be_undone(ws, labelled):
    before = ws.evaluate_model(labelled)
    assert sum(sum(row.values()) for row in before.confusion.values()) == before.rows == 60
    assert all(mistake.label != mistake.found for mistake in before.mistakes)

    result = ws.tune_model(labelled)
    assert result.kept
    assert result.after.accuracy > 0.9 > result.before.accuracy
    for fast in (False, True):
        tuned = ws.analyze("The mirror was returned on Thursday", fast)
        assert (tuned.sentiment.label, "+tuned" in tuned.model) == ("negative", True)

    ws.reset_model()
    assert ws.evaluate_model(labelled) == before


def test_evaluate_prints_a_confusion_matrix_and_mistakes(hubbub, labelled):
    output = hubbub("model", "evaluate", labelled).stdout
    assert all(part in output for part in ("60 texts", "Confusion matrix", "Worst mistakes"))


def test_labels_that_could_mean_anything_are_refused(ws, tmp_path):
    (tmp_path / "labels.csv").write_text("text,label\nfine,0\nawful,1\n")
    with pytest.raises(InputError, match="'0' is unclear"):
        ws.evaluate_model(tmp_path / "labels.csv")


def test_a_corrected_label_outlasts_reanalysis(ws):
    ws.put([Signal(id="a:1", source="a", type="post", text="What a lovely crew", tags={"line": ["north"]})])
    ws.correct("a:1", "negative")
    for _ in range(2):
        (row,) = ws.sql("SELECT sentiment, tags FROM signals")
        assert (row["sentiment"], row["tags"]["line"]) == ("negative", ["north"])
        ws.reanalyze()
    with pytest.raises(NotFoundError):
        ws.correct("a:2", "negative")


def test_hugging_face_models_can_take_over(tmp_path):
    if not importlib.util.find_spec("transformers"):
        missing("the transformers extra")
    models = {"sentiment_model": "distilbert/distilbert-base-uncased-finetuned-sst-2-english"}
    models["entity_model"] = "dslim/bert-base-NER"
    (tmp_path / "hubbub.toml").write_text(
        "[analysis]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in models.items())
    )
    analysis = Workspace(tmp_path).analyze("Angela Merkel flies to Paris on Monday")
    assert analysis.model.endswith("sst-2-english+bert-base-NER")
    assert analysis.sentiment.label != "neutral"  # that model has no such label
    assert {("Angela Merkel", "person"), ("Paris", "place")} <= {(one.text, one.type) for one in analysis.entities}
