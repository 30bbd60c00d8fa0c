import pytest

from tallybook import InvalidInput
from tallybook.ledger.crypto import checkpoint
from tallybook.ledger.crypto.keys import Signer, VerifierKey

SIGNER = Signer("example.org/log", bytes(32))
NOTE = checkpoint.sign(SIGNER, 7, bytes(32)).note


def test_the_example_of_the_signed_note_specification():
    key = VerifierKey.parse("example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k")
    text, signatures = checkpoint.split_note(
        "This is an example message.\n\n— example.com/foo Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2"
        "ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=\n"
    )
    assert checkpoint.signer_of(text, signatures, [key]) == key
    assert checkpoint.signer_of(text.replace("an", "no"), signatures, [key]) is None


def test_cosignatures_are_skipped_and_a_known_keys_bad_line_sinks_the_note():
    others = [Signer(f"witness{number}") for number in range(16)]
    text = checkpoint.parse(NOTE).signed_text
    lines = "".join(checkpoint.sign_note(one, text)[0].split("\n\n")[1] for one in others)
    assert checkpoint.parse(NOTE + lines).signer_among([SIGNER.key]) == SIGNER.key
    bad_line = checkpoint.sign_note(SIGNER, "other\n")[0].split("\n\n")[1]
    assert checkpoint.parse(NOTE + bad_line).signer_among([SIGNER.key]) is None


@pytest.mark.parametrize("size", ["07", "-7", "7.0", "٧", "", "9" * 30])
def test_a_size_has_one_spelling(size):
    with pytest.raises(InvalidInput):
        checkpoint.parse(NOTE.replace("\n7\n", f"\n{size}\n"))


def test_no_truncation_is_a_signed_checkpoint():
    for end in range(len(NOTE) - 1):
        try:
            cut = checkpoint.parse(checkpoint.tidied(NOTE[:end]))
        except InvalidInput:
            continue
        assert cut.signer_among([SIGNER.key]) is None


def test_what_editors_add_is_taken_off():
    assert checkpoint.tidied("\ufeff\r\n" + NOTE.replace("\n", " \r\n") + "\r\n") == NOTE
