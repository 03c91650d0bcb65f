"""The Python API. The command line and the server are thin layers over it."""

from hubbub.workspace.access import Access
from hubbub.workspace.alerting import Alerting
from hubbub.workspace.analysing import Analysing
from hubbub.workspace.asking import Asking
from hubbub.workspace.caring import Caring
from hubbub.workspace.dashboards import Dashboards
from hubbub.workspace.exporting import Exporting
from hubbub.workspace.ingesting import Ingesting
from hubbub.workspace.mapping import Mapping
from hubbub.workspace.measuring import Measuring
from hubbub.workspace.modelling import Modelling
from hubbub.workspace.naming import Naming
from hubbub.workspace.rules import Rules
from hubbub.workspace.saving import Saving
from hubbub.workspace.scaling import Scaling
from hubbub.workspace.sending import Sending
from hubbub.workspace.sourcing import Sourcing


class Workspace(
    Dashboards,
    Alerting,
    Exporting,
    Caring,
    Scaling,
    Access,
    Modelling,
    Rules,
    Mapping,
    Saving,
    Measuring,
    Asking,
    Ingesting,
    Sending,
    Sourcing,
    Analysing,
    Naming,
):
    """A folder with hubbub.toml and its data. Each base class holds the operations of one area."""
