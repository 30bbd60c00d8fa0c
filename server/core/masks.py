"""What a masked server shows in place of each body and each name."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

import blake3
import msgspec
from msgspec import inspect

from ...ledger.base.disk import create_private
from ...ledger.event import encode_json
from ...ledger.home import home_folder
from ...ledger.kinds import BODIES, NAME_FIELDS
from ...ledger.snapshot import StoredEvent
from ...projections.state.known_secrets import holds_user_text
from ...text.masking import mask_text, mask_value
from ...text.masking.known import KnownValues, outside_marks, with_leaves_masked

OWN_MARK = "[masked]"
LIMITS = (
    "Masking goes by shape and by field names. It misses people's names, street addresses, "
    "numbers in words and unusual secrets."
)
_KEY_BYTES, _TAG_LETTERS = 32, 8


class Masks:
    """`bodies` has the masked form of each body that has one."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._known = KnownValues()
        self.forget_events()

    def forget_events(self) -> None:
        self.bodies: dict[int, bytes] = {}
        self.real_names: dict[str, str] = {}
        self._by_shape: dict[int, bytes] = {}

    def text(self, text: str) -> str:
        return self._beyond_shapes(mask_text(text))

    def learn(self, events: Iterable[StoredEvent]) -> bool:
        """Each event goes through here before `settle`. True if any held a new secret."""
        known = len(self._known)
        for stored in filter(holds_user_text, events):
            fields = msgspec.json.decode(stored.body or b"")
            if (masked := mask_value(fields, self._known.add)) != fields:
                self._by_shape[stored.header.seq] = encode_json(masked)
        return len(self._known) > known

    def settle(self, stored: StoredEvent) -> None:
        if body := self._masked(stored):
            self.bodies[stored.header.seq] = body

    def is_outdated(self, stored: StoredEvent) -> bool:
        return self._masked(stored) != self.bodies.get(stored.header.seq)

    def applied(self, stored: StoredEvent) -> StoredEvent:
        body = self.bodies.get(stored.header.seq)
        return stored if body is None else msgspec.structs.replace(stored, body=body, salt=None)

    def _masked(self, stored: StoredEvent) -> bytes | None:
        by_shape = self._by_shape.get(stored.header.seq)
        if not (holds_user_text(stored) and (by_shape or self._known or self._patterns)):
            return None
        real = msgspec.json.decode(stored.body or b"")
        shown = msgspec.json.decode(by_shape) if by_shape else real
        masked = self._finished(real, shown, _type_of(stored.header.kind))
        return None if masked == real else encode_json(masked)

    def _finished(self, real: Any, shown: Any, shape: inspect.Type, is_fixed: bool = False) -> Any:
        """Masks only where the user's text goes, so that the body can still be read."""
        if isinstance(shape, inspect.UnionType):
            fitting = (one for one in shape.types if isinstance(real, _HOLDS.get(type(one), ())))
            shape = next(fitting, inspect.NoneType())
        if isinstance(shape, inspect.StructType):
            fixed = getattr(shape.cls, "STRUCTURAL", ())
            shapes = {one.encode_name: one.type for one in shape.fields}
            return {
                name: self._stand_in(item, shown[name])
                if name in NAME_FIELDS and isinstance(item, str) and name not in fixed
                else self._finished(item, shown[name], shapes.get(name, _ANY), name in fixed)
                for name, item in real.items()
            }
        if isinstance(shape, inspect.CollectionType):
            # Of the fixed lists, only those of rules hold the user's text.
            is_fixed &= not isinstance(shape.item_type, inspect.UnionType)
            pairs = zip(real, shown, strict=True)
            return [self._finished(*pair, shape.item_type, is_fixed) for pair in pairs]
        if is_fixed or not isinstance(shape, inspect.StrType | inspect.AnyType | inspect.DictType):
            return real
        return with_leaves_masked(shown, self._beyond_shapes)

    def _beyond_shapes(self, text: str) -> str:
        for pattern in self._patterns:
            text = outside_marks(text, partial(pattern.sub, _own_mark))
        return self._known.mask_text(text)

    def _stand_in(self, name: str, by_shape: str) -> str:
        """The same for one name whatever is erased, and after a restart."""
        if (mark := self._beyond_shapes(by_shape)) == name:
            return name
        digest = blake3.blake3(name.encode(), key=self._key).digest(_TAG_LETTERS)
        stand_in = f"{mark} #{''.join(chr(ord('a') + byte % 26) for byte in digest)}"
        self.real_names[stand_in] = name
        return stand_in

    @cached_property
    def _key(self) -> bytes:
        """Without it a guess at a name cannot be tested. A read-only home gets a passing one."""
        path, fresh = home_folder() / "mask.key", os.urandom(_KEY_BYTES)
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with create_private(path) as file:
                file.write(fresh)
        with suppress(OSError):
            if len(kept := path.read_bytes()) == _KEY_BYTES:
                return kept
        return fresh


_ANY = inspect.AnyType()
_HOLDS: dict[type, type] = {
    inspect.StructType: dict,
    inspect.DictType: dict,
    inspect.ListType: list,
    inspect.StrType: str,
}


@cache
def _type_of(kind: str) -> inspect.Type:
    return inspect.type_info(BODIES.get(kind, Any))


def _own_mark(match: re.Match[str]) -> str:
    return OWN_MARK if match[0] else ""
