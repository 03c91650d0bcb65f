from pydantic import Field

from hubbub.settings.section import Section


class AnalysisSettings(Section):
    fast: bool = Field(default=False, description="Leave the model at its early exit: about three times the speed.")
    model: str = Field(default="", description="Folder of a model made by the training recipe. Empty: the bundled one.")
    workers: int = Field(default=0, ge=0, description="Processes that analyse text. 0: one for each core.")
    sentiment_model: str = Field(
        default="", description="A Hugging Face model, by name or folder, to judge sentiment instead. Needs an extra."
    )
    entity_model: str = Field(
        default="", description="A Hugging Face model, by name or folder, to find names instead. Needs an extra."
    )
