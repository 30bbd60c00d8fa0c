import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from tallybook.exchange.importers.formats import IMPORTERS
from tallybook.exchange.reading.importer import Skip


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


@pytest.fixture(params=["this release", "the first release"])
def import_earlier(request, book):
    """The first release knew every record by its place, and stored it as it was written."""

    def by_place(importer):
        def read(source):
            for one in importer.read(source):
                if isinstance(one, Skip):
                    yield replace(one, withdraws=None)
                elif "/pasted" not in one.place[0]:
                    yield replace(one, own_id=None, former=None, **one.first_reading()._asdict())

        return replace(importer, read=read)

    def run(source):
        with pytest.MonkeyPatch.context() as patch:
            for name in ("chat", "json") if request.param == "the first release" else ():
                patch.setitem(IMPORTERS, name, by_place(IMPORTERS[name]))
            book.import_file(path=source)

    return run
