"""The YAML file of `serve --settings`: sources, mask patterns, colours and an outside recall."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from ...exchange.intake.importing import Format
from ...ledger.base.errors import InvalidInput, NotFound
from ...text.decoding import TextFile
from ...text.times import DateOrder
from ...text.yaml_text import parse_yaml
from .outside_recall import OutsideRecall

_SYNONYMS = {"colors": "colours"}


class Place(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a source is, and how to read it. The options are those of `import`."""

    path: str
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=100)] | None = None
    format: Format | None = None
    mapping: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    sources: list[Place | str] = []
    mask_patterns: list[str] = []
    colours: dict[str, str] = {}
    hide_labels: bool = False
    recall: OutsideRecall | None = None

    def __post_init__(self) -> None:
        for pattern in self.mask_patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError) as cause:
                raise ValueError(f"the pattern {pattern!r} is not valid: {cause}") from None
        for name, colour in self.colours.items():
            if not re.fullmatch(r"#(?:[0-9a-fA-F]{3}){1,2}", colour):
                raise ValueError(f'write the colour of {name!r} as "#1f77b4", with the quotes')

    def places(self) -> list[Place]:
        return [Place(path=one) if isinstance(one, str) else one for one in self.sources]


def read_settings(path: Path) -> Settings:
    """Its paths count from its own folder."""
    if not path.is_file():
        raise NotFound(f"There is no settings file {str(path)!r}. Check the path.")
    written: Any = parse_yaml(path.name, TextFile(path).whole(is_data=True)) or {}
    if isinstance(written, dict):
        written = {_SYNONYMS.get(name, name): part for name, part in written.items() if part}
    try:
        settings = msgspec.convert(written, Settings)
    except (msgspec.ValidationError, InvalidInput) as cause:
        raise InvalidInput(f"{path.name} cannot be used: {str(cause).rstrip('.')}.") from None

    def beside(name: str) -> str:
        return str(path.parent / Path(name).expanduser())

    places: list[Place | str] = [
        replace(one, path=beside(one.path), mapping=one.mapping and beside(one.mapping))
        for one in settings.places()
    ]
    return replace(settings, sources=places)
