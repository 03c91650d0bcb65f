"""Runs every stage of the recipe on a tiny invented sample and a tiny random encoder."""

import gzip
import importlib.util
import json
import shutil

import pytest
from typer.testing import CliRunner

from hubbub.text.model import BUNDLED, Manifest, Model
from tests.conftest import missing

TEXTS = {"negative": "The seats in Lisbon were awful", "neutral": "The seats in Lisbon are blue"}
TEXTS["positive"] = "The seats in Lisbon were superb"


@pytest.fixture(scope="module")
def stage():
    if not all(map(importlib.util.find_spec, ("torch", "onnx", "transformers"))):
        missing("the train and transformers extras")
    from training.__main__ import app

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


@pytest.fixture
def base(stage, tmp_path):
    from transformers import BertConfig, BertModel, set_seed

    set_seed(1)
    size = {"hidden_size": 24, "intermediate_size": 96, "num_hidden_layers": 5, "num_attention_heads": 12}
    BertModel(BertConfig(vocab_size=31_000, **size)).save_pretrained(tmp_path / "base")
    shutil.copy(BUNDLED / "tokenizer.json", tmp_path / "base")
    return tmp_path / "base"


@pytest.fixture
def data(tmp_path):
    seats, lisbon = {"start": 4, "end": 9, "text": "seats"}, {"start": 13, "end": 19, "text": "Lisbon"}
    shapes = {
        "sentiment/tweeteval_sentiment": lambda label: {"label": label},
        "irony/tweeteval_irony": lambda label: {"label": label == "negative"},
        "intent/complaints": lambda label: {"label": label == "negative"},
        "aspects/mabsa_en": lambda label: {"targets": [seats | {"label": label, "opinion": [25, 29]}]},
        "entities/wnut17": lambda label: {"entities": [lisbon | {"type": "place"}]},
        "silver/entities": lambda label: {"entities": [lisbon | {"type": "place"}]},
        "upos/ud_ewt": lambda label: {"words": [[0, 3, "DET"], [4, 9, "NOUN"]]},
        "silver/unlabelled": lambda label: {"text": f"Shares look {label}", "origin": "headline"},
    }
    for name, shape in shapes.items():
        rows = "".join(json.dumps({"text": text, "lang": "en"} | shape(label)) + "\n" for label, text in TEXTS.items())
        for split in ("train", "dev"):
            path = tmp_path / "data" / f"{name}.{split}.jsonl.gz"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(rows.encode()))
    return tmp_path / "data"


def test_every_stage_runs_and_the_student_learns(stage, base, data, tmp_path):
    teacher, student, model = (tmp_path / name for name in ("teacher", "student", "model"))
    stage("teacher", teacher, "--data", data, "--base", base, "--steps", 3)
    stage("label", teacher, "--data", data)
    assert list(teacher.glob("labels-*.msgpack"))
    distil = ["distil", student, "--data", data, "--base", base, "--teacher", teacher, "--vocabulary", 3000]
    distil += ["--no-invented", "--rate", 5e-3, "--steps", 150]
    stage(*distil)
    finished = (student / "weights.safetensors").stat().st_mtime_ns
    stage(*distil)
    assert (student / "weights.safetensors").stat().st_mtime_ns == finished  # resumed, with nothing left to do

    stage("export", student, model, "--name", "tiny")
    stage("calibrate", model, "--data", data)
    assert Manifest.read(model).fast["sentiment"].scale > 0
    assert "| Names: WNUT17, span F1 | 63 | 100.0 | 100.0 |" in stage("score", model, "--data", data)


def test_training_can_start_again_from_the_shipped_file(stage, data, tmp_path):
    stage("distil", tmp_path / "run", "--data", data, "--base", "bundled", "--no-invented", "--steps", 1, "--rate", 0)
    stage("export", tmp_path / "run", tmp_path / "model", "--name", "again")
    words = [" " + word for word in TEXTS["negative"].split()]
    shipped, again = (Model(folder, calibrated=False).read([words])[0].mean for folder in (BUNDLED, tmp_path / "model"))
    assert again == pytest.approx(shipped, abs=0.1)
    assert (BUNDLED / "model.onnx").stat().st_size <= 35_000_000
