from datetime import UTC, datetime
from itertools import count

import pytest

from hubbub import Signal

_numbers = count()


@pytest.fixture
def post():
    """Makes a signal, from a new account unless one is named. Without text it needs no analysis."""

    def make(time=None, text="", **fields):
        number = next(_numbers)
        usual = {"id": f"t:{number}", "source": "street", "type": "post", "author": f"user{number}"}
        return Signal(time=time or datetime.now(UTC), text=text, **usual | fields)

    return make
