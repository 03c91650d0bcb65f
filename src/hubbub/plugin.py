"""All that a reader or an enricher in another package needs to import."""

from hubbub.signal import LATEST, Deletion, Location, Record, Reject, Signal
from hubbub.sources.context import Context
from hubbub.sources.enricher import Enricher, EnricherSettings
from hubbub.sources.network import SourceError, StatusError
from hubbub.sources.reader import Checkpoint, Duration, OwnerOnly, Reader, ReaderSettings, SecretVariable
from hubbub.sources.reader_check import check_reader

__all__ = [
    "LATEST",
    "Checkpoint",
    "Context",
    "Deletion",
    "Duration",
    "Enricher",
    "EnricherSettings",
    "Location",
    "OwnerOnly",
    "Reader",
    "ReaderSettings",
    "Record",
    "Reject",
    "SecretVariable",
    "Signal",
    "SourceError",
    "StatusError",
    "check_reader",
]
