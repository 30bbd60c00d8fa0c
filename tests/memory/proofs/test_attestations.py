import json
import os

import msgspec
import pytest

import tallybook
from support import check, cli, codes, raw_bytes
from support.decisions import state
from tallybook.ledger.kinds.attestations import AttestationBody
from tallybook.memory.core import writing
from tallybook.memory.proofs.verifiers import create_verifier_key
from tallybook.operations import OPERATIONS


@pytest.fixture
def ci(book, tmp_path):
    made = create_verifier_key(key_file=tmp_path / "ci.pem")
    book.trust_verifier(name="nightly-build", key=made.key)
    return made


def verified(book, fact, **options):
    """What each way of reading the fact says. They must agree."""
    answers = {
        book.explain(id=fact.id, **options).record.verified,
        next(
            one for one in book.history(key=fact.key, **options).items if one.id == fact.id
        ).verified,
    }
    answers |= {one.verified for one in book.current(**options).items if one.id == fact.id}
    (answer,) = answers
    return answer


def append_unchecked(book, signed, **changes):
    """As a program that writes the ledger without Tallybook's checks would."""
    fields = {"about": signed.fact_id, "verifier": signed.verifier, "signature": signed.signature}
    with book._store.write() as transaction:
        writing.append(transaction, AttestationBody(**fields | changes))


def test_only_a_trusted_signature_verifies_and_only_its_own_fact(book, ci):
    fact = state(book, "p95", 120, source_class="production_verified")
    assert not verified(book, fact)
    for _ in range(2):
        assert book.attest(id=fact.id, key_file=ci.key_file, reference="run 7").verified
    assert book.events(kind="attestation").total == 1
    assert book.events(kind="fact").items[0].verified
    assert verified(book, fact)
    assert not verified(book, fact, known_at=fact.seq)
    assert not verified(book, state(book, "p95", 120))
    report = book.verify()
    assert report.verdict == "pass"
    assert check(report, "provenance").counts["attestations_valid"] == 1
    with pytest.raises(tallybook.Conflict, match="superseded"):
        book.attest(id=fact.id, key_file=ci.key_file)


def test_a_reader_signs_and_a_writer_submits(book, path, ci):
    fact, twin = state(book, "pin", "4417"), state(book, "pin", "4417", user="ana")
    with tallybook.open(path, read_only=True) as reader:
        signed = msgspec.to_builtins(reader.sign_fact(id=fact.id, key_file=ci.key_file))
    for change in (
        {"fact_id": twin.id},
        {"reference": "x"},
        {"signature": "AAAA"},
        {"signature": "é"},
    ):
        with pytest.raises(tallybook.InvalidInput, match="does not match"):
            book.submit_attestation(attestation=signed | change)
    assert book.submit_attestation(attestation=signed).verified


def test_revoking_ends_what_a_key_signed_for_good(book, ci):
    fact = state(book, "p95", 120)
    book.attest(id=fact.id, key_file=ci.key_file)
    attested = book.events().total
    assert not book.revoke_verifier(verifier="nightly-build").trusted
    assert not verified(book, fact)
    assert verified(book, fact, known_at=attested)
    with pytest.raises(tallybook.Conflict, match="does not trust"):
        book.attest(id=fact.id, key_file=ci.key_file)
    book.trust_verifier(name="nightly-build", key=ci.key)
    assert not verified(book, fact)
    assert [one.trusted for one in book.verifiers().items] == [False, True]
    report = book.verify()
    assert report.verdict == "pass"
    assert check(report, "provenance").counts == {"attestations_revoked": 1, "evidence_intact": 1}
    assert book.attest(id=fact.id, key_file=ci.key_file).verified


def test_a_name_can_be_erased_and_an_attestation_goes_with_its_fact(book, path, ci):
    fact = state(book, "p95", 120)
    book.attest(id=fact.id, key_file=ci.key_file, reference="zebra-run")
    book.erase(text="nightly-build")
    assert [(one.name, one.trusted) for one in book.verifiers().items] == [(None, True)]
    assert verified(book, fact)
    book.erase(ids=[fact.id])
    assert not any(word in raw_bytes(path) for word in (b"nightly", b"zebra"))
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize("change", ["about", "reference", "signature", "verifier"])
@pytest.mark.causes("attestation_invalid")
def test_a_signature_that_does_not_match_fails_provenance(book, ci, change):
    fact, other = state(book, "a", 1), state(book, "b", 1)
    signed = book.sign_fact(id=fact.id, key_file=ci.key_file)
    append_unchecked(book, signed, **{change: other.id})
    assert not any(one.verified for one in book.current().items)
    report = book.verify()
    assert (report.verdict, codes(report)) == ("fail", {"attestation_invalid"})
    book.erase(ids=check(report, "provenance").findings[0].ids[:1])
    assert book.verify().verdict == "pass"


@pytest.mark.causes("verifier_not_trusted")
def test_a_verifier_that_was_not_trusted_fails_provenance(book, tmp_path):
    fact, stranger = state(book, "a", 1), create_verifier_key(key_file=tmp_path / "x.pem")
    append_unchecked(book, book.sign_fact(id=fact.id, key_file=stranger.key_file))
    book.trust_verifier(name="too late", key=stranger.key)
    assert not verified(book, fact)
    assert codes(book.verify()) == {"verifier_not_trusted"}


def test_bad_keys_and_names_are_refused(book, path, ci, tmp_path):
    fact, other = state(book, "a", 1), create_verifier_key(key_file=tmp_path / "other.pem")
    (tmp_path / "text").write_text("hello")
    for key_file in (tmp_path / "missing", tmp_path / "text", tmp_path):
        with pytest.raises(tallybook.InvalidInput):
            book.attest(id=fact.id, key_file=key_file)
    with pytest.raises(tallybook.InvalidInput, match="public key"):
        book.trust_verifier(name="x", key=ci.key_file)
    for name, key in (("nightly-build", other.key), ("again", ci.key)):
        with pytest.raises(tallybook.Conflict):
            book.trust_verifier(name=name, key=key)
    with pytest.raises(tallybook.NotFound):
        book.revoke_verifier(verifier="nobody")
    with pytest.raises(tallybook.Conflict, match="already exists"):
        create_verifier_key(key_file=ci.key_file)
    assert os.name != "posix" or os.stat(ci.key_file).st_mode & 0o777 == 0o600


def test_no_server_offers_keys_or_trust():
    local = ("attest", "sign_fact", "trust_verifier", "revoke_verifier")
    assert all(OPERATIONS[name].local for name in local)


def test_over_the_command_line(book, path, tmp_path):
    fact, key_file = state(book, "a", 1), tmp_path / "key.pem"
    key = json.loads(cli("create-verifier-key", key_file, "--json").stdout)["key"]
    assert cli("trust-verifier", "ci", key, "--db", path).returncode == 0
    signed = cli("sign-fact", fact.id, key_file, "--db", path).stdout
    submitted = cli("submit-attestation", "-", "--db", path, "--json", input=signed)
    assert json.loads(submitted.stdout)["verified"] is True
