"""Key endorsements, carried outside the ledger so that an earlier key still checks a file."""

from collections.abc import Iterable

import msgspec

from ...ledger.base.errors import IntegrityError, InvalidInput
from ...ledger.controls import Controls, endorsement_message
from ...ledger.crypto.keys import VerifierKey
from ...ledger.kinds.control import KeyBody


class Endorsement(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    key: str
    endorsed_by: str
    retires_endorser: bool
    after: bytes
    signature: bytes


def endorsements_in(controls: Controls) -> list[Endorsement]:
    return [
        Endorsement(
            key=body.key,
            endorsed_by=body.endorsed_by,
            retires_endorser=body.retires_endorser,
            after=controls.before(event).hash,
            signature=body.endorsement,
        )
        for event, body in controls.of_kind(KeyBody)
        if body.endorsed_by and body.endorsement
    ]


def follow(
    trusted: Iterable[VerifierKey], endorsements: Iterable[Endorsement]
) -> tuple[set[VerifierKey], set[VerifierKey]]:
    """The trusted keys with all that they endorsed, and those among them that were retired."""
    keys, retired = set(trusted), set()
    for one in endorsements:
        try:
            key, endorser = VerifierKey.parse(one.key), VerifierKey.parse(one.endorsed_by)
        except InvalidInput:
            raise _invalid() from None
        message = endorsement_message(
            one.key, retires_endorser=one.retires_endorser, after=one.after
        )
        if (
            key.name != endorser.name
            or endorser in retired
            or not endorser.verifies(one.signature, message)
        ):
            raise _invalid()
        if endorser in keys:
            keys.add(key)
            if one.retires_endorser:
                retired.add(endorser)
    return keys, retired


def _invalid() -> IntegrityError:
    return IntegrityError("A key endorsement in the file is not valid. Ask for an intact copy.")
