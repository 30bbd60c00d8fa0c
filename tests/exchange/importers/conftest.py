import shutil
from pathlib import Path

import pytest


@pytest.fixture
def sample(tmp_path):
    """A copy of a sample store, in a folder of its own."""

    def copy(name):
        (tmp_path / "source").mkdir(exist_ok=True)
        return Path(shutil.copy(Path(__file__).with_name("data") / name, tmp_path / "source"))

    return copy


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save
