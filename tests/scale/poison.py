"""A task that kills its worker on one text, as a crash in native code would."""

import os


def analyse_or_die(setup, table):
    if "poison" in table["text"].to_pylist():
        os._exit(1)
    from hubbub.pipeline.analysing import analyse_table

    return analyse_table(setup, table)
