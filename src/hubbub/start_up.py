"""Quickens the start of hubbub's own processes."""

import sys


class _NoPandas:
    def find_spec(self, fullname: str, path: object, target: object = None, /) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(name=fullname)


def keep_arrow_from_pandas() -> None:
    """Arrow's first array imports pandas, only to check types, which takes a third of a small command's time.

    Arrow does not look again unless it is asked to convert a frame.
    """
    import pyarrow

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(finder)
