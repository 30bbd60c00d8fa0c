"""An operation's arguments as flags, and the flags' text back as arguments."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import click

from ...ledger.base.errors import InvalidInput
from ...memory.core.operation import REQUIRED, Operation, Parameter
from ...shapes import Shape, parse_json, shape_of
from ..output.terminal import read_stdin

_READ_FROM_STDIN = {"text", "reply", "query", "value", "probe"}
_OPTIONAL_SUBJECTS = {"key", "query", "id"}
_WORDS = "positional_words"


class Flags:
    def __init__(self, operation: Operation, without: Collection[str] = ()) -> None:
        self._operation = operation
        self._parameters = [p for p in operation.parameters.values() if p.name not in without]
        self._positional = [one for one in self._parameters if one.default is REQUIRED]
        if (operation.effect == "read" or operation.name == "retract") and not self._positional:
            self._positional = [p for p in self._parameters[:1] if p.name in _OPTIONAL_SUBJECTS]

    def declare(self) -> list[click.Parameter]:
        declared: list[click.Parameter] = [
            option for one in self._parameters for option in _options(one)
        ]
        if self._positional:
            usage = " ".join(
                one.name.upper() if one.default is REQUIRED else f"[{one.name.upper()}]"
                for one in self._positional
            )
            declared.append(click.Argument([_WORDS], nargs=-1, metavar=usage))
        return declared

    def take_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        """Remove these flags from what click parsed. Arguments not given are left out."""
        words = list(given.pop(_WORDS, ()))
        arguments = {}
        for one in self._parameters:
            shape, texts = shape_of(one.annotation), given.pop(one.name)
            if shape.kinds == {"boolean"}:
                if texts is not None:
                    arguments[one.name] = texts
                continue
            if "any" in shape.kinds and (encoded := given.pop(f"{one.name}_json")):
                flag = f"{flag_of(one.name)}-json"
                if texts:
                    raise InvalidInput(f"Give {flag_of(one.name)} or {flag}, not both.")
                arguments[one.name] = _json(flag, _mended(_single(flag, encoded)))
                continue
            if not texts and one in self._positional:
                count = len(words) if shape.item else 1
                texts, words = words[:count], words[count:]
            if texts:
                arguments[one.name] = self._convert(one.name, shape, texts)
            elif one.default is REQUIRED:
                raise InvalidInput(f"{flag_of(one.name)} is missing. {one.description}".strip())
        if words:
            raise InvalidInput(
                f"The word {words[0][:60]!r} belongs to no argument. Quote text that has spaces."
            )
        return arguments

    def _convert(self, name: str, shape: Shape, texts: Sequence[str]) -> Any:
        flag, reads_stdin = flag_of(name), name in _READ_FROM_STDIN
        # An operation on local files may take a path, which must keep the system's encoding.
        if reads_stdin or not self._operation.local:
            texts = [_mended(text) for text in texts]
        if shape.item is None:
            text = _single(flag, texts)
            return _value(flag, shape, read_stdin(flag) if reads_stdin and text == "-" else text)
        items = []
        for text in texts:
            if reads_stdin and text == "-":
                items += [line for line in read_stdin(flag).splitlines() if line.strip()]
            else:
                items += _items(flag, shape.item, text)
        return items


def flag_of(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def _options(parameter: Parameter) -> list[click.Option]:
    name, flag, shape = parameter.name, flag_of(parameter.name), shape_of(parameter.annotation)
    notes = [parameter.description.replace("pass `next_offset`", "a page's last line says")]
    if shape.kinds == {"boolean"}:
        spelling = flag if parameter.default is False else f"{flag}/--no-{flag[2:]}"
        return [click.Option([spelling, name], is_flag=True, default=None, help=notes[0])]
    single = shape.item or shape
    if not all(str(choice) in notes[0] for choice in single.choices):
        notes.append(f"One of: {_listed(single)}.")
    if shape.item:
        notes.append("Repeat it, or give a JSON list.")
    if "any" in shape.kinds:
        notes = [f"Text, kept as typed: 007 is not 7. For other values use {flag}-json."]
    if name in _READ_FROM_STDIN:
        notes.append("- reads stdin, one a line." if shape.item else "- reads stdin.")
    if parameter.default is REQUIRED:
        notes.append("Required, as this flag or by position.")
    elif isinstance(parameter.default, str | int | float) and parameter.default != "":
        notes.append(f"Default: {parameter.default}.")
    # Without `multiple`, click keeps only the last of a repeated flag. `_single` refuses repeats.
    options = [
        click.Option([flag, name], multiple=True, metavar=_metavar(single), help=" ".join(notes))
    ]
    if "any" in shape.kinds:
        purpose = f"In place of {flag}: a number, true, false, null, a list or an object."
        options.append(
            click.Option(
                [f"{flag}-json", f"{name}_json"], multiple=True, metavar="JSON", help=purpose
            )
        )
    return options


def _metavar(shape: Shape) -> str:
    if shape.kinds & {"text", "any"}:
        return "TEXT"
    return "NUMBER" if shape.kinds <= {"integer", "number"} else "JSON"


def _listed(shape: Shape) -> str:
    return ", ".join(map(str, shape.choices))


def _single(flag: str, texts: Sequence[str]) -> str:
    if len(texts) > 1:
        raise InvalidInput(f"{flag} was given {len(texts)} times, and takes one value.")
    return texts[0]


def _mended(text: str) -> str:
    """Under an ASCII locale, Python hands over UTF-8 arguments as escaped bytes."""
    if any("\udc80" <= character <= "\udcff" for character in text):
        with suppress(UnicodeError):
            return os.fsencode(text).decode()
    return text


def _json(flag: str, text: str) -> Any:
    name = flag.removeprefix("--").removesuffix("-json").replace("-", "_")
    return parse_json(flag, read_stdin(flag) if text == "-" else text, name)


def _items(flag: str, item: Shape, text: str) -> list[Any]:
    if _metavar(item) == "JSON":
        parsed = _json(flag, text)
        return parsed if isinstance(parsed, list) else [parsed]
    if text.lstrip().startswith("["):
        with suppress(InvalidInput):
            parsed = parse_json(flag, text)
            if item.kinds != {"text"} or all(isinstance(one, str) for one in parsed):
                return list(parsed)
    return [_value(flag, item, part) for part in (text.split(",") if item.choices else [text])]


def _value(flag: str, shape: Shape, text: str) -> Any:
    if shape.choices:
        for choice in shape.choices:
            if str(choice) == text:
                return choice
        raise InvalidInput(f"{flag} is one of {_listed(shape)}, not {text[:60]!r}.")
    if "any" in shape.kinds:
        return text
    if "object" in shape.kinds and ("text" not in shape.kinds or text.lstrip().startswith("{")):
        return _json(flag, text)
    with suppress(ValueError):
        if "integer" in shape.kinds:
            return int(text)
    with suppress(ValueError):
        if "number" in shape.kinds:
            return float(text)
    if "text" in shape.kinds:
        return text
    wanted = "a number" if "number" in shape.kinds else "a whole number"
    raise InvalidInput(f"{flag} takes {wanted}, not {text[:60]!r}.")
