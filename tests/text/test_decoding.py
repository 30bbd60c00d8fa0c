import pytest

from tallybook import InvalidInput
from tallybook.text.decoding import TextFile, encoding_of, without_surrogates

SHORT = ["é", "€5", "Cà Mau", "it’s", "OTTO é", "GIF89a é", "a\x1b[0m", "😀", "a", "+/v8 a"]


def read(tmp_path, data):
    (path := tmp_path / "f.txt").write_bytes(data)
    file = TextFile(path)
    return file.whole(), file.is_guessed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_however_short_or_odd(tmp_path, encoding):
    for text in SHORT:
        data = text.encode(encoding)
        assert data.decode(encoding_of(data)) == text
        assert read(tmp_path, data) == (text, False)


@pytest.mark.parametrize("text", ["é", "€5", "Cà Mau", "it’s", "Štip", "café"])
def test_short_western_text(tmp_path, text):
    assert read(tmp_path, text.encode("cp1252") + b"\x1a") == (text, True)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    text = "a" * (2**21 - 1) + "é b"
    assert read(tmp_path, text.encode(encoding)) == (text, encoding == "cp1252")


def test_damaged_utf8_is_not_read_as_western(tmp_path):
    with pytest.raises(InvalidInput, match="neither UTF-8 nor"):
        read(tmp_path, "Zoë\n".encode() + b"caf\xe9\n")


def test_lone_surrogates_are_replaced():
    assert without_surrogates("é\udce9😀") == "é?😀"
