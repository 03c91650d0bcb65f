"""Opens the model that a workspace's settings ask for, with its tuning and replacements."""

from pathlib import Path

import numpy as np

from hubbub.settings.analysis import AnalysisSettings
from hubbub.text.hugging_face import OtherEntities, OtherSentiment
from hubbub.text.model import BUNDLED, Model
from hubbub.text.tuning import Tuning


def plain_model(folder: Path, settings: AnalysisSettings) -> Model:
    return Model(folder / settings.model if settings.model else BUNDLED, fast=settings.fast)


def chosen_model(folder: Path, settings: AnalysisSettings) -> Model:
    def located(name: str) -> str:
        return str(folder / name) if (folder / name).is_dir() else name

    model = plain_model(folder, settings)
    if settings.sentiment_model:
        model.refine(OtherSentiment(located(settings.sentiment_model)))
    elif (path := Tuning.path(folder, model.name)).exists():
        model.refine(Tuning(np.load(path)))
    if settings.entity_model:
        model.refine(OtherEntities(located(settings.entity_model)))
    return model
