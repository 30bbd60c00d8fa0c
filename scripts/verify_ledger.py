#!/usr/bin/env python3
"""Verify a ledger from docs/format.md alone. It imports nothing of Tallybook.

    verify_ledger.py LEDGER [--key FILE] [--checkpoint FILE ...] [--tsa-root FILE]

With --tsa-root it checks the timestamps too, through the `openssl` program.

Exit status: 0 if it holds, 1 if it does not, 2 if there was nothing to check.
"""

import argparse
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from base64 import b64decode
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from blake3 import blake3
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

EVENTS = """SELECT seq, recorded_at, kind, version, tag, scope, slot, episode, valid_from, valid_to,
    links, origin, control, commitment, hash, salt, CAST(body AS BLOB)
    FROM events LEFT JOIN bodies USING (seq) ORDER BY seq"""
STAMPS = "SELECT seq, body FROM events JOIN bodies USING (seq) WHERE kind = 'timestamp'"
CONTROL_KINDS = {"genesis", "key", "adoption", "erasure", "erasure_completion", "backup", "restore"}
CONTROL_KINDS |= {"hold", "hold_release", "retention", "import", "export"}
CONTROL_KINDS |= {"verifier", "verifier_revocation", "copy_destruction", "rebuild", "replica"}
CONTROL_KINDS |= {"token", "token_revocation", "access_request"}


def require(holds, what):
    if not holds:
        raise ValueError(what)


def signed(key, signature, message):
    try:
        public = Ed25519PublicKey.from_public_bytes(b64decode(key.split("+", 2)[2])[1:])
        public.verify(signature, message.encode())
    except InvalidSignature:
        return False
    return True


def open_checkpoint(note, keys):
    """Its size, its root, and the key among `keys` that signed it."""
    text, _, lines = note.rpartition("\n\n")
    origin, size, root = text.split("\n")[:3]
    signers = []
    for mark, name, encoded in (line.split(" ") for line in lines.split("\n")[:-1]):
        data = b64decode(encoded, validate=True)
        for key in (key for key in keys if key.startswith(f"{name}+{data[:4].hex()}+")):
            is_good = mark == "\u2014" and name == origin and signed(key, data[4:], text + "\n")
            require(is_good, "a checkpoint has a bad signature")
            signers.append(key)
    require(signers, "a checkpoint is not signed by a key of the ledger")
    return int(size), b64decode(root), signers[0]


def root_of(peaks):
    return peaks[0] if len(peaks) == 1 else sha256(b"\1" + peaks[0] + root_of(peaks[1:])).digest()


def follow_key(body, after, origin, keys, trusted):
    """`keys` maps each key so far to whether it is still active."""
    key, endorser, retires = body["key"], body.get("endorsed_by"), body.get("retires_endorser")
    require(key.startswith(origin + "+") and keys.get(key, True), "a key is foreign or retired")
    if endorser is not None or retires:
        message = f"tallybook key v1\n{'rotate' if retires else 'enrol'}\n{key}\n{after.hex()}\n"
        signature = b64decode(body["endorsement"])
        require(keys.get(endorser) and signed(endorser, signature, message), "a bad endorsement")
        keys[endorser] = not retires
        trusted.update([key] if endorser in trusted else [])
    keys[key] = True


def stamped_time(response, text, tsa_root):
    """The authority's time and its accuracy, in seconds."""
    with TemporaryDirectory() as folder:
        (answer := Path(folder, "answer")).write_bytes(response)

        def openssl(*words):
            done = subprocess.run(["openssl", "ts", "-in", answer, *words], capture_output=True)
            require(done.returncode == 0, "a timestamp does not verify under that root")
            return done.stdout.decode(errors="replace")

        said = openssl("-reply", "-text").partition("TST info:")[2]
        when = re.search(r"^Time stamp: (.*?:\d\d:\d\d)\S* (\d+) GMT", said, re.MULTILINE).groups()
        time = datetime.strptime(" ".join(when), "%b %d %H:%M:%S %Y").replace(tzinfo=UTC)
        seconds, digest = int(time.timestamp()), sha256(text.encode()).hexdigest()
        openssl("-verify", "-digest", digest, "-CAfile", tsa_root, "-attime", str(seconds))
    accuracy = re.search(r"^Accuracy: 0x(\w+) seconds", said, re.MULTILINE)
    # One more second stands for the fractions that were left out.
    return seconds, 1 + (int(accuracy[1], 16) if accuracy else 0)


def verify_times(db, stamps, tsa_root):
    """How many events are stamped, and by when they existed. The chain must be verified."""
    require(stamps, "there is no timestamp to check")
    [(head,)] = db.execute("SELECT checkpoint FROM head")
    written = "coalesce(json_extract(links, '$.clock[0]'), recorded_at)"
    late = f"SELECT min(seq) FROM events WHERE seq <= ? AND max(recorded_at, {written}) > ?"
    early = f"SELECT min(seq) FROM events WHERE seq >= ? AND min(recorded_at, {written}) < ?"
    dated = []
    for seq, stamp in stamps.items():
        text = f"{head.split()[0]}\n{stamp['size']}\n{stamp['root']}\n"
        time, accuracy = stamped_time(b64decode(stamp["response"]), text, tsa_root)
        [(wrong,)] = db.execute(late, (stamp["size"], (time + accuracy + 300) * 10**6))
        require(wrong is None, f"event {wrong} is dated after a stamp that covers it")
        [(wrong,)] = db.execute(early, (seq, (time - accuracy - 300) * 10**6))
        require(wrong is None, f"event {wrong} is dated before a stamp that it follows")
        dated.append((stamp["size"], datetime.fromtimestamp(time + accuracy, UTC)))
    return max(dated)


def verify(db, key, kept, stamps=None):
    """`stamps` are the bodies of the timestamps by seq, if their heads are to be checked."""
    stamps = stamps or {}
    query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage AND name = ?"
    for name in ("events", "bodies", "tree", "head"):
        require(db.execute(query, (name,)).fetchone(), f"{name} is not a plain table")
    [(head,)] = db.execute("SELECT checkpoint FROM head")
    sizes = {int(note.split("\n")[1]) for note in (head, *kept)}
    sizes |= {stamp["size"] for stamp in stamps.values()}
    previous, size, time, peaks, roots = bytes(32), 0, 0, [], {}
    origin, last_control, after = "", None, None
    keys, trusted, erased, bodiless = {}, {key}, set(), set()
    erasures, unfinished, last_other = blake3(b"tallybook erasures v1\n"), set(), None
    for size, (*header, commitment, digest, salt, body) in enumerate(db.execute(EVENTS), 1):
        seq, recorded_at, kind, *_, links, _, control = header
        require(seq == size, f"event {size} is missing")
        require(recorded_at >= time, f"time runs backwards at event {seq}")
        encoded = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
        linked = blake3(b"tallybook event v1\n" + previous + commitment + encoded).digest()
        require(linked == digest, f"the header of event {seq} was changed")
        if body is None:
            bodiless.add(seq)
        else:
            opened = blake3(b"tallybook body v1\n" + salt + body).digest()
            require(len(salt) == 16 and opened == commitment, f"the body of {seq} was changed")
        require((kind == "genesis") == (seq == 1), "there is not exactly one genesis, first")
        if control == seq - 1:  # Perhaps a control kind of a later version.
            last_other = last_other if control == last_control else control
            last_control, after = control, previous
        require(control == last_control, f"event {seq} skips a control event")
        if kind in ("genesis", "key"):
            fields = json.loads(body)
            origin = origin or "tallybook/" + fields["ledger_id"]
            follow_key(fields, after, origin, keys, trusted)
        elif kind == "erasure":
            erased.update(json.loads(links or "{}").get("erases", []))
            erasures.update(f"[{seq},{links or '{}'}],".encode())
            unfinished.add(seq)
        elif kind == "erasure_completion":
            unfinished.difference_update(json.loads(links or "{}").get("completes", []))
            if recap := json.loads(body).get("recap"):
                said = (recap["after"], b64decode(recap["digest"]), set())
                require(said == (last_other, erasures.digest(), unfinished), "a recap is false")
        if kind in CONTROL_KINDS:
            last_other = last_other if kind in ("erasure", "erasure_completion") else seq
            last_control, after = seq, digest
        previous, time = digest, recorded_at
        peaks.append(sha256(b"\0" + digest).digest())
        for level in range(1, (size & -size).bit_length()):
            peaks[-2:] = [root_of(peaks[-2:])]
            if level >= 4:
                node = db.execute("SELECT hash FROM tree WHERE node = ?", (size * 64 + level,))
                require(node.fetchone() == (peaks[-1],), "a stored node of the tree is wrong")
        if size in sizes:
            roots[size] = root_of(peaks)
    require(bodiless == erased, "the bodies that are gone are not the ones that were erased")
    [counts] = db.execute("SELECT count(*), (SELECT count(*) FROM tree) FROM bodies")
    nodes = sum(size >> level for level in range(4, 64))
    require(counts == (size - len(erased), nodes), "a body or a node belongs to no event")
    *signs, signer = open_checkpoint(head, [one for one in keys if keys[one]])
    require(signs == [size, roots.get(size)], "the head does not sign these events")
    require(key is None or signer in trusted, "the head is not signed by that key or its heirs")
    for note in kept:
        old_size, old_root, _ = open_checkpoint(note, [*keys, *filter(None, [key])])
        require(roots.get(old_size) == old_root, f"it does not extend the checkpoint of {old_size}")
    for seq, stamp in stamps.items():
        is_own = stamp["size"] < seq and roots.get(stamp["size"]) == b64decode(stamp["root"])
        require(is_own, f"event {seq} stamps a head that this ledger never had")
    return size


def main():
    def text(name):
        # PowerShell's > saves UTF-16, and garbles the dash that begins a signature line.
        encoding = "utf-16" if Path(name).read_bytes()[:2] == b"\xff\xfe" else "utf-8-sig"
        return re.sub(r"(?m)^[^ -~\n]+ ", "\u2014 ", Path(name).read_text(encoding)).strip() + "\n"

    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("ledger", type=Path)
    parser.add_argument("--key", type=text, metavar="FILE")
    parser.add_argument("--checkpoint", type=text, metavar="FILE", action="append", default=[])
    parser.add_argument("--tsa-root", type=Path, metavar="FILE")
    try:
        given = parser.parse_args()
        require(not given.tsa_root or given.tsa_root.is_file(), "--tsa-root is not a file")
        require(not given.tsa_root or shutil.which("openssl"), "--tsa-root needs openssl")
        with given.ledger.open("rb") as file:
            start = file.read(72)
        require(start[60:64] + start[68:] == b"\0\0\0\1Taly", "not a ledger of format version 1")
        # SQLite refuses a host, so a Windows share's server goes into the path.
        uri = re.sub("^file://(?!/)", "file:////", given.ledger.resolve().as_uri())
        db = sqlite3.connect(f"{uri}?mode=ro", uri=True)
        db.execute("BEGIN")
    except (OSError, ValueError, sqlite3.Error) as cause:
        parser.error(str(cause))
    try:
        rows = db.execute(STAMPS) if given.tsa_root else ()
        stamps = {seq: json.loads(body) for seq, body in rows}
        size = verify(db, given.key and given.key.strip(), given.checkpoint, stamps)
        dated = given.tsa_root and verify_times(db, stamps, given.tsa_root)
    except (ValueError, TypeError, LookupError, AttributeError, sqlite3.Error) as cause:
        sys.exit(f"fail: {cause}")
    anchored = given.key or given.checkpoint
    print(f"pass: {size} events" + ("" if anchored else ", compared with no key or checkpoint"))
    if dated:
        print(f"the first {dated[0]} existed by {dated[1]:%Y-%m-%d %H:%M:%S} UTC")


if __name__ == "__main__":
    main()
