import pathlib
import tempfile

import pytest


@pytest.fixture(scope="module")
def open_folder():
    """Unlike pytest's folders, it is open to any user."""
    with tempfile.TemporaryDirectory() as name:
        pathlib.Path(name).chmod(0o777)
        yield pathlib.Path(name)
