"""The list of importers. The first that recognises a source reads it."""

from ...ledger.errors import InvalidInput
from . import memory3l
from .importer import Importer
from .source import Source

IMPORTERS = {importer.name: importer for importer in (memory3l.IMPORTER,)}


def importer_for(source: Source, name: str | None) -> Importer:
    if name is not None:
        return IMPORTERS[name]
    for importer in IMPORTERS.values():
        if importer.recognises(source):
            return importer
    raise InvalidInput(f"{source.path.name} is not in a format that can be imported.")
