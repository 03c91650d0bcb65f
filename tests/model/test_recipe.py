"""Runs every stage of the recipe on a tiny invented sample and a tiny random encoder."""

import gzip
import importlib.util
import json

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
    from transformers import XLMRobertaConfig, XLMRobertaForMaskedLM, set_seed

    set_seed(1)
    size = {"hidden_size": 24, "intermediate_size": 96, "num_hidden_layers": 5, "num_attention_heads": 12}
    XLMRobertaForMaskedLM(XLMRobertaConfig(vocab_size=31_000, **size)).save_pretrained(tmp_path / "base")
    tokenizer = json.loads((BUNDLED / "tokenizer.json").read_text())
    tokenizer["model"]["vocab"][-1] = ["<mask>", 0.0]
    (tmp_path / "base/tokenizer.json").write_text(json.dumps(tokenizer))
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


@pytest.fixture
def work(stage, data, tmp_path):
    stage("prepare", "--data", data, "--work", tmp_path / "work", "--no-invented")
    return ["--work", tmp_path / "work"]


def test_every_stage_runs_and_the_student_learns(stage, base, data, work, tmp_path):
    small, teacher, student, model = (tmp_path / name for name in ("small", "teacher", "student", "model"))
    stage("cut", small, *work, "--base", base, "--vocabulary", 3000)
    stage("fill", *work, "--base", small)
    filled = [path.read_text() for path in (tmp_path / "work/pool").glob("*-filled.txt")]
    assert filled and not any("<mask>" in text for text in filled)

    quickly = ["--base", small, "--rate", 5e-3, "--steps", 200, "--batch-tokens", 128]
    stage("teacher", teacher, *work, *quickly)
    stage("label", teacher, *work)
    distil = ["distil", student, *work, *quickly, "--teacher", teacher]
    stage(*distil)
    finished = (student / "weights.safetensors").stat().st_mtime_ns
    stage(*distil)
    assert (student / "weights.safetensors").stat().st_mtime_ns == finished

    stage("export", student, model, "--name", "tiny")
    stage("calibrate", model, "--data", data)
    assert Manifest.read(model).fast["sentiment"].scale > 0
    assert "| Names: WNUT17, span F1 | 63 | 100.0 | 100.0 |" in stage("score", model, "--data", data)


def test_a_stopped_run_resumes_where_it_was(stage, base, work, tmp_path, monkeypatch):
    from safetensors.torch import load_file

    from training import fit

    options = [*work, "--base", base, "--steps", 6, "--batch-tokens", 128]
    stage("distil", tmp_path / "whole", *options)
    factor = fit.Schedule.factor
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(fit, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(fit.Schedule, "factor", lambda self, step: factor(self, step) / (step != 3))
        stage("distil", tmp_path / "stopped", *options)
    assert (tmp_path / "stopped/checkpoint.pt").exists()
    stage("distil", tmp_path / "stopped", *options)
    whole, stopped = (load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "stopped"))
    assert all(whole[name].equal(stopped[name]) for name in whole)


def test_training_can_start_again_from_the_shipped_file(stage, work, tmp_path):
    stage("distil", tmp_path / "run", *work, "--base", "bundled", "--steps", 1, "--rate", 0, "--batch-tokens", 128)
    stage("blend", tmp_path / "blend", tmp_path / "run", "bundled")
    stage("export", tmp_path / "blend", tmp_path / "model", "--name", "again")
    words = [" " + word for word in TEXTS["negative"].split()]
    shipped, again = (Model(folder, calibrated=False).read([words])[0].mean for folder in (BUNDLED, tmp_path / "model"))
    assert again == pytest.approx(shipped, abs=0.1)
    assert (BUNDLED / "model.onnx").stat().st_size <= 35_000_000


def test_the_invented_texts_are_well_formed(stage):
    from training.invented import invented_rows
    from training.sets import SETS

    rows = [row for one in SETS if one.path.startswith("invented/") for row in invented_rows(one.path.split("/")[1])]
    marks = [(row["text"], mark) for row in rows for mark in row["targets"] + row["entities"]]
    assert marks and all(text[mark["start"] : mark["end"]] == mark["text"] for text, mark in marks)
    assert not any(set(row["text"]) & set("[]{}") for row in rows)
