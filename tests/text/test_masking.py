import base64
import copy
import hashlib
import re
import subprocess
import sys
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybook.text.masking import mask_secrets, mask_text, mask_value, shapes
from tallybook.text.masking.known import KnownValues

SECRET = "[masked secret]"
FILLER = "a1B2" * 9
PEM_HEAD = "-----BEGIN RSA " + "PRIVATE KEY-----"
PEM_FOOT = "-----END RSA " + "PRIVATE KEY-----"
CARD = "4111" + "1111" * 3


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + FILLER for prefix in ["sk-", "sk-ant-", "sk_live_", "ghp_", "xoxb-", "AIza"]),
        "AKIA" + "A1B2" * 4,
        "eyJ" + FILLER + ".eyJ" + FILLER + "." + FILLER,
        f"{PEM_HEAD}\n{FILLER}\nab==\n{PEM_FOOT}",
        f"{PEM_HEAD}\n{FILLER}\n{FILLER}",
    ],
    ids=lambda secret: secret[:7],
)
def test_secrets_known_by_shape(secret):
    assert mask_secrets(f"Use {secret} here.") == f"Use {SECRET} here."


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("Authorization: Bearer {}", FILLER),
        ("Authorization: Basic {}", "dXNl" + "cjpw"),
        ("send bearer {}.", FILLER),
        ("postgres://{}@db.example.com/app", "admin:" + "p@ss"),
        ("DB_PASSWORD={} next", "hunter" + "2"),
        ("api_key: {}", "abc" + "def"),
        ('{{"clientSecret": "{}", "n": 1}}', "two " + "words"),
        ("https://example.com/?page=2&access_token={}", FILLER),
        ("My password is {}.", "hunter" + "2"),
        ("My password is {} and I like it.", "sword" + "fish"),
        ("The passphrase for the vault is {}.", "correct horse " + "battery staple"),
        ("I changed my password to {}", "hunter" + "3"),
        ("My PIN is {}.", "12" + "34"),
    ],
)
def test_secrets_known_by_context(template, secret):
    masked = template.format(SECRET)
    assert mask_secrets(template.format(secret)) == masked
    assert mask_text(masked) == masked


@pytest.mark.parametrize(
    ("personal", "kind"),
    [
        ("a.b+c@mail.example.org", "email"),
        ("josé@example.com", "email"),
        ("+351 912 000 111", "phone"),
        ("+1 (415) 555-0142", "phone"),
        ("(415) 555-0142", "phone"),
        ("415-555-0142", "phone"),
        ("020 7946 0958", "phone"),
        (CARD, "card"),
        ("4111 1111 1111 1111", "card"),
        ("3782-822463-10005", "card"),
        ("GB82 WEST 1234 5698 7654 32", "iban"),
        ("DE89370400440532013000", "iban"),
        ("123-45-6789", "ssn"),
    ],
)
def test_personal_identifiers(personal, kind):
    text = f"On 2026-03-09 {personal} was given."
    assert mask_text(text) == f"On 2026-03-09 [masked {kind}] was given."
    assert mask_secrets(text) == text


def test_numbers_among_their_neighbours():
    assert mask_text("2024 4111 1111 1111 1111 123") == "2024 [masked card] 123"
    assert mask_text(f"7,{CARD},12") == "7,[masked card],12"
    assert mask_text("My phone is 5550142.") == "My phone is [masked phone]."


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-09T10:15:00.123456+02:00 and 2026-03-09 10:15",
        "version 3.12.1, pkg@1.2.3, 10.0.19045.3803",
        "192.168.100.200:8080 and 2001:db8::8a2e:370:7334",
        "r123-9f3a01bc r4-01234567",
        "1772000000000 ms, 1,200,000 rows, +12.3456789",
        "4111 1111 1111 1112",
        "GB83WEST12345698765432",
        "max_tokens=500",
        "My password is wrong. The password is stored in a vault. The token is valid.",
        "The secret: be patient with the bearer of bad news.",
        "https://example.com:8443/a?b=c",
    ],
)
def test_ordinary_text_survives(text):
    assert mask_text(text) == text


def test_hashes_and_ids_survive():
    for number in range(3000):
        digest = hashlib.sha256(str(number).encode()).digest()
        forms = [digest.hex(), digest.hex()[:32], base64.b64encode(digest).decode()]
        forms += [f"r{number}-{digest.hex()[:8]}", str(uuid.UUID(bytes=digest[:16]))]
        text = " ".join(forms)
        assert mask_text(text) == text


def test_json_values():
    value = {
        "notes": [{"to": "a@example.com"}, int(CARD), 1772000000000, 1.5, True, None],
        "apiKey": {"nested": 1},
        "max_tokens": 5,
        "has_password": True,
        "phone": 912000111,
        "fact": {"key": "wifi password", "value": 1234, "text": "open sesame", "seq": 3},
    }
    original = copy.deepcopy(value)
    assert mask_value(value) == {
        "notes": [{"to": "[masked email]"}, "[masked card]", 1772000000000, 1.5, True, None],
        "apiKey": SECRET,
        "max_tokens": 5,
        "has_password": True,
        "phone": "[masked phone]",
        "fact": {"key": "wifi password", "value": SECRET, "text": SECRET, "seq": 3},
    }
    assert value == original


def test_masked_keys_stay_distinct():
    masked = mask_value({"a@example.com": 1, "b@example.com": 2, "[masked email]": 3})
    assert masked == {"[masked email] (2)": 1, "[masked email] (3)": 2, "[masked email]": 3}


def test_deep_nesting():
    value = "a@example.com"
    for _ in range(5000):
        value = [value]
    masked = mask_value(value)
    for _ in range(5000):
        (masked,) = masked
    assert masked == "[masked email]"


@given(st.dictionaries(st.text() | st.emails(), st.text() | st.integers()))
def test_no_field_is_lost(fields):
    assert len(mask_value(fields)) == len(fields)


@pytest.mark.parametrize(
    ("key", "value", "kind"),
    [
        ("ssn", "123456789", "ssn"),
        ("customer_ssn", 123456789, "ssn"),
        ("Social Security number of Ana", "123 45 6789", "ssn"),
        ("card number", "1234567890123456", "card"),
        ("credit_card", 1234567890123456, "card"),
        ("iban", "370400440532013000", "iban"),
        ("IBAN", "DE00370400440532013000", "iban"),
        ("phone", 912000111, "phone"),
        ("password for wifi", "hunter" + "2", "secret"),
        ("api_key_for_billing", "abc" + "def", "secret"),
        ("pin code", 1234, "secret"),
        ("PIN for the front door", 1234, "secret"),
    ],
)
def test_a_key_gives_its_value_away_in_a_fact_and_in_its_text(key, value, kind):
    mark = f"[masked {kind}]"
    masked = {"key": key, "value": mark, "text": f"{key} = {mark}"}
    assert mask_value({"key": key, "value": value, "text": f"{key} = {value}"}) == masked
    assert mask_value(masked) == masked
    assert mask_value({key: value}) == {key: mark}
    assert mask_text(f"{key} = {value}") == masked["text"]


def test_a_facts_text_hides_whatever_its_value_hides():
    value = {"cookie": "oatmeal", "ssn": [123456789]}
    masked = mask_value({"key": "login", "value": value, "text": f"login = {value}"})
    assert masked["text"].startswith("login = {")
    assert "oatmeal" not in str(masked) and "1234" not in str(masked)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("card", "ace of spades"),
        ("card number", 4242),
        ("discard", 1234567890123456),
        ("password policy", "rotate yearly"),
        ("spin", 1200),
        ("tokens for summary", 500),
    ],
)
def test_a_key_that_only_looks_telling_hides_nothing(key, value):
    fact = {"key": key, "value": value, "text": f"{key} = {value}"}
    assert mask_value(fact) == fact


@pytest.mark.parametrize(
    ("template", "personal", "kind"),
    [
        ("phone_home = {}", "4155550188", "phone"),
        ('{{"workPhone": "{}"}}', "91200011", "phone"),
        ("Try {} after six.", "0044 7700 900789", "phone"),
        ("Büro: {}", "030/1234567", "phone"),
        ("It is {}, I think.", "4155550188", "phone"),
        ("Ask Bia ({}).", "11 96123-4567", "phone"),
        ("请打{}找我", "13812345678", "phone"),
        ("https://example.com/?to={}&x=1", "uma%40example.com", "email"),
        ("Write to {}.", "张伟@example.cn", "email"),
        ("请联系{}谢谢", "wei@example.cn", "email"),
        ("{} है", "संपर्क@डाटामेल.भारत", "email"),
    ],
)
def test_identifiers_as_people_write_them(template, personal, kind):
    assert mask_text(template.format(personal)) == template.format(f"[masked {kind}]")


def test_every_countrys_example_number_is_masked():
    import phonenumbers

    for region in phonenumbers.SUPPORTED_REGIONS:
        number = phonenumbers.example_number(region)
        written = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.INTERNATIONAL)
        if sum(map(str.isdigit, written)) >= 8:
            for form in (written, written.replace("+", "00")):
                assert mask_text(f"Try {form} today") == "Try [masked phone] today"


@pytest.mark.parametrize(
    "text",
    [
        "on 03/04/2026 or 03.04.2026 10:15",
        "at 1772000000, 20260309 or 2026/03/09",
        "Mon Mar 9 10:15:25 2009 -0700",
        "order #4155550188 for $4155550188",
        "serial 0000012345, ISBN 978-3-16-148410-0",
        "1 200 000 people, 100 200 300 400, 50%40 of it",
    ],
)
def test_other_numbers_are_no_phone_numbers(text):
    assert mask_text(text) == text


def test_a_known_value_is_masked_however_it_recurs():
    known = KnownValues()
    mask_value({"phone_home": "+351 912 000 111", "password": "p@ss w0rd", "pin": 2026}, known.add)
    text = "912000111, 91-200-0111 or p@ss w0rd! PIN 2026 since 2026-03-09; 912000112, p@ss word"
    assert known.mask_text(text) == (
        f"[masked phone], [masked phone] or {SECRET}! PIN {SECRET} since 2026-03-09; "
        "912000112, p@ss word"
    )
    assert known.mask_value({"n": [912000111, 5]}) == {"n": ["[masked phone]", 5]}


def test_masking_secrets_does_not_load_the_numbering_plans():
    code = (
        "import sys; from tallybook.text.masking import mask_secrets; "
        "mask_secrets('call 4155550188'); sys.exit('phonenumbers' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_shortcuts_hide_nothing_that_the_patterns_would_find(monkeypatch):
    names = ["password", "pwd", "secret", "token", "credential", "db_pass", "pin", "cvv", "cvc"]
    # Taken from the pattern, so that a kind of key that is added there is tried here.
    kinds = re.search(r"\(\?:(api[a-z|]+)\)", shapes._SECRET_NAME)[1].split("|")
    names += [f"{kind}{gap}key" for kind in kinds for gap in ("", " ", "_")]
    texts = [f"İ {name}{link}4417x" for name in names for link in (" = ", " is ")]
    texts += ["Authorization: Basic abc", "bearer abcdefg1", "tel 555-0123", "020 - 7946 ( 0958"]
    texts += [one.upper() for one in texts]
    texts += [one.replace("i", "ı").replace("I", "İ").replace("s", "ſ") for one in texts]
    quickly = [*map(mask_text, texts)]
    monkeypatch.setattr(shapes, "_OPENING", "(?s).")
    monkeypatch.setattr(shapes, "SEVEN_DIGITS", "")
    assert quickly == [*map(mask_text, texts)]
    assert sum("[masked" in one for one in quickly) > len(texts) * 0.9
