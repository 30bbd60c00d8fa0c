"""Ed25519 keys in the form of C2SP signed-note."""

import os
from base64 import b64decode, b64encode
from hashlib import sha256

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ..base.errors import InvalidInput

_ED25519 = b"\x01"
SEED_BYTES = 32


def encode_base64(data: bytes) -> str:
    return b64encode(data).decode()


def decode_base64(text: str) -> bytes:
    """Raises ValueError unless the text is the one standard spelling of its bytes."""
    data = b64decode(text, validate=True)
    if encode_base64(data) != text:
        raise ValueError("not canonical base64")
    return data


def is_key_name(name: str) -> bool:
    return bool(name) and not any(char == "+" or char.isspace() for char in name)


class VerifierKey(msgspec.Struct, frozen=True):
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
        try:
            name, key_id, encoded = text.strip().split("+", 2)
            material = decode_base64(encoded)
        except ValueError:
            raise InvalidInput(
                "That is not a verifier key. It is one line, NAME+ID+BASE64, "
                "as `tallybook key` prints it."
            ) from None
        if not is_key_name(name) or len(material) != 33 or material[:1] != _ED25519:
            raise InvalidInput("That verifier key is not an Ed25519 key with a valid name.")
        key = cls(name, material[1:])
        if key.id.hex() != key_id:
            raise InvalidInput("That verifier key does not match its own id. Copy it again.")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encode_base64(_ED25519 + self.public)}"

    def verifies(self, signature: bytes, message: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except InvalidSignature:
            return False
        return True


class Signer:
    """A private key. Without a seed, a new one."""

    def __init__(self, name: str, seed: bytes | None = None) -> None:
        self.seed = os.urandom(SEED_BYTES) if seed is None else seed
        self._private = Ed25519PrivateKey.from_private_bytes(self.seed)
        self.key = VerifierKey(name, self._private.public_key().public_bytes_raw())
        self.key_id = self.key.id
        self.key_text = str(self.key)

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)
