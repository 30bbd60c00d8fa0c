"""What a privacy officer relies on: seeded moves, and a model of what must go and what must stay.

To add a move, write a method of `Run` and list it in `MOVES`. It makes its calls, and then says in
`live` and `gone` what must now be true. After each move the ledger is compared with both.
"""

import random
import time
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import tallybook
from tallybook.memory.backups.restore import restore_to

from .trial import Broken, Scenario, findings, require

USERS = ("ana", "bo", "cy")
# Each with its weight.
MOVES = {
    "write": 7,
    "erase": 3,
    "request": 2,
    "redact": 3,
    "hold": 2,
    "release": 2,
    "set_rule": 1,
    "back_up": 4,
    "restore": 5,
    "lose_and_restore": 1,
    "purge": 1,
    "export": 2,
    "import_export": 2,
    "import_source": 3,
    "misdate": 1,
    "apply_retention": 1,
}
_STEPS = 24
_FIVE_YEARS = 5 * 365 * 86_400 * 10**9


@dataclass
class Run:
    """Each record is known by a word that no other has. `owners` gives its user."""

    path: Path
    dice: random.Random
    owners: dict[str, str] = field(default_factory=dict)
    live: set[str] = field(default_factory=set)
    # Erased, or dropped by a restore before its user was erased. None may ever return.
    gone: set[str] = field(default_factory=set)
    # These may have another id in each history.
    imported: set[str] = field(default_factory=set)
    # Erased only because a restore was in doubt. Another copy of one may return.
    in_doubt: set[str] = field(default_factory=set)
    # Names that were redacted out of a record which stayed.
    redacted: set[str] = field(default_factory=set)
    # Each backup's records that were redacted since. Only the live file has their replacements.
    rewritten: dict[Path, set[str]] = field(default_factory=dict)
    holds: dict[str, str] = field(default_factory=dict)
    days: int | None = None
    # The case reference and the date of each erasure.
    register: dict[str, object] = field(default_factory=dict)
    backups: dict[Path, frozenset[str]] = field(default_factory=dict)
    exports: dict[Path, frozenset[str]] = field(default_factory=dict)
    is_misdated: bool = False
    log: list[str] = field(default_factory=list)

    def open(self) -> tallybook.Book:
        return tallybook.open(self.path)

    def new_word(self, user: str) -> str:
        self.owners[word := f"w{len(self.owners)}x{user}q"] = user
        return word

    def of(self, user: str) -> set[str]:
        return {word for word, owner in self.owners.items() if owner == user}

    def write(self) -> None:
        word = self.new_word(user := self.dice.choice(USERS))
        with self.open() as book:
            # It names a user, often another, whose request must leave it alone.
            value = f"{word} told {name_in(word)} of {self.dice.choice(USERS)}"
            book.record_fact(key=word, value=value, user=user, sources=["a form"])
        self.live.add(word)

    def erase(self, *, by_name: bool = False) -> None:
        user, case = self.dice.choice(USERS), f"case-{len(self.log)}"
        with self.open() as book:
            if not by_name:
                done = book.erase(user=user, reason=case, actor="dpo")
            elif ids := book.subject(user=user, identifiers=[user]).ids:
                done = book.erase(ids=ids, cascade=False, reason=case, actor="dpo")
            else:
                return
            self._register(book, case)
        if user in self.holds and self.of(user) & self.live:
            # A request also finds the notes of a released hold, and those may go.
            require(done.outstanding, f"a held user's erasure was {done.status}")
            return
        self.gone |= self.of(user)
        self.live -= self.gone

    def _register(self, book: tallybook.Book, case: str) -> None:
        if (made := book.erasures(limit=1).items) and made[0].reason == case:
            self.register[case] = made[0].erased_at

    def request(self) -> None:
        self.erase(by_name=True)

    def redact(self) -> None:
        with self.open() as book:
            facts = book.current(all_scopes=True, limit=1000).items
            if not (naming := [one for one in facts if name_in(one.key) in one.value]):
                return
            fact = self.dice.choice(naming)
            # Importing an export may have recorded it twice, and a redaction takes one record.
            for one in book.events(kind="fact", limit=1000).items:
                if name_in(fact.key) in one.text:
                    case = f"case-{len(self.log)}-{one.seq}"
                    done = book.redact(id=one.id, text=name_in(fact.key), reason=case, actor="dpo")
                    self._register(book, case)
        if fact.user in self.holds:
            require(done.status == "blocked", f"a held record's redaction was {done.status}")
            return
        self.redacted.add(name_in(fact.key))
        for file, words in self.backups.items():
            self.rewritten.setdefault(file, set()).update(words & {fact.key})
        # Earlier copies hold only the original, which may not return.
        for copies in (self.backups, self.exports):
            copies.update({file: words - {fact.key} for file, words in copies.items()})

    def hold(self) -> None:
        user = self.dice.choice(USERS)
        if user not in self.holds and self.of(user) & self.live:
            self.holds[user] = f"suit-{len(self.log)}"
            with self.open() as book:
                book.hold(user=user, reason=self.holds[user])

    def release(self) -> None:
        with self.open() as book:
            for hold in book.holds().items[:1]:
                book.release_hold(id=hold.id)
                del self.holds[hold.selectors["user"]]

    def set_rule(self) -> None:
        self.days = self.dice.randrange(30, 400)
        with self.open() as book:
            book.set_retention(days=self.days)

    def apply_retention(self) -> None:
        if self.days:
            with self.open() as book:
                require(not book.apply_retention().total, "retention erased a new record")

    def misdate(self) -> None:
        with mock.patch("time.time_ns", return_value=time.time_ns() + _FIVE_YEARS):
            self.write()
        self.is_misdated = True

    def back_up(self) -> None:
        with self.open() as book:
            book.backup(file=(file := self.path.with_name(f"{len(self.log)}.backup")))
        self.backups[file] = frozenset(self.live)

    def purge(self) -> None:
        with self.open() as book:
            book.purge_backups(keep=2)
        left = [file for file in self.backups if file.exists()]
        newest = list(self.backups)[-2:]
        require(left[-2:] == newest, "a purge took one of the newest backups")
        require(left == newest or self.holds, "a purge left an older backup")
        self.backups = {file: self.backups[file] for file in left}

    def restore(self, *, is_lost: bool = False) -> None:
        if not self.backups:
            return
        file = self.dice.choice(list(self.backups))
        dropped = self.live - self.backups[file]
        drops_held = not is_lost and any(self.owners[word] in self.holds for word in dropped)
        replaced = set() if is_lost else self.rewritten.get(file, set()) & self.live
        self.in_doubt |= replaced & self.imported
        if is_lost:
            for one in self.path.parent.glob(f"{self.path.name}*"):
                one.unlink()
        try:
            restore_to(self.path, file=file)
        except tallybook.Conflict as refusal:
            if "under a legal hold" in str(refusal):
                # A held record may be in the backup under another id, from another import or
                # because a restore made its replacement again.
                twins = self.imported.union(*self.rewritten.values())
                held = {word for word in self.live & twins if self.owners[word] in self.holds}
                require(drops_held or held, "a restore that drops no held record was refused")
                return
            require(self.gone & self.backups[file] or self.register, "it stopped with no erasure")
            self._restore_unsure(file, replaced | self.backups[file])
        else:
            self.live = (replaced | self.backups[file]) - self.gone
        require(not drops_held, "a restore dropped a held record")

    def _restore_unsure(self, file: Path, expected: set[str]) -> None:
        """The officer chooses to erase, which may take more than was asked for."""
        restore_to(self.path, file=file, if_unsure="erase")
        with self.open() as book:
            found = words_in(book)
        self.live = found & (expected - self.gone)
        self.in_doubt |= expected - found - self.gone

    def lose_and_restore(self) -> None:
        self.restore(is_lost=True)

    def export(self) -> None:
        file = self.path.with_name(f"{len(self.log)}.{self.dice.choice(('csv', 'json'))}")
        with self.open() as book:
            book.export(file=file, format="csv" if file.suffix == ".csv" else "json")
        self.exports[file] = frozenset(self.live)

    def import_export(self) -> None:
        if files := [file for file, words in self.exports.items() if words]:
            self._import(file := self.dice.choice(files), self.exports[file])

    def import_source(self) -> None:
        source = self.path.with_name("source.csv")
        if not source.exists():
            rows = [f"{word},{word},{user}\n" for user in USERS for word in [self.new_word(user)]]
            source.write_text("key,value,user\n" + "".join(rows))
        self._import(source, frozenset(row.split(",")[0] for row in source.read_text().split()[1:]))

    def _import(self, file: Path, words: frozenset[str]) -> None:
        """It may stop, where it cannot tell. Otherwise all that was never erased arrives."""
        with self.open() as book:
            try:
                book.import_file(path=file)
            except tallybook.Conflict:
                require(self.gone or self.register, "an import stopped though nothing was erased")
                return
        self.live |= words - self.gone
        self.imported |= words

    def compare(self) -> None:
        with tallybook.open(self.path, read_only=True) as book:
            found = words_in(book)
            values = " ".join(one.value for one in book.current(all_scopes=True, limit=1000).items)
            holds = {one.selectors["user"]: one.reason for one in book.holds().items}
            days = [one.days for one in book.retention_rules().items]
            erasures = book.erasures(limit=1000).items
        self.live = (self.live - self.in_doubt) | (found & self.in_doubt)
        require(not found & self.gone, f"erased records are back: {sorted(found & self.gone)}")
        require(self.redacted.isdisjoint(values.split()), "a redacted name is back")
        require(found == self.live, f"lost {self.live - found}, extra {found - self.live}")
        require(holds == self.holds, f"the holds are {holds}, not {self.holds}")
        require(days == ([self.days] if self.days else []), f"the rules are {days}")
        register = {one.reason: one.erased_at for one in erasures if one.actor == "dpo"}
        require(self.register.items() <= register.items(), "the register of erasures changed")

    def audit(self) -> None:
        expected = {"dated_in_future": "warn"} if self.is_misdated else {}
        alarms = findings(self.path, only=["chain", "anchor", "replay", "conservation", "deletion"])
        require(alarms == expected, f"verify found {alarms}")
        files = [*self.path.parent.glob(f"{self.path.name}*"), *self.path.parent.glob("home/*.db*")]
        on_disk = b"".join(one.read_bytes() for one in files)
        left = [word for word in self.gone | self.redacted if word.encode() in on_disk]
        require(not left, f"erased words are still on disk: {left[:3]}")


def name_in(word: str) -> str:
    return f"n{word[1:]}"


def words_in(book: tallybook.Book) -> set[str]:
    return {fact.key for fact in book.current(all_scopes=True, limit=1000).items}


class Custody(Scenario):
    runs = 200

    def trial(self, seed: int) -> str:
        run = Run(self.site.path, random.Random(seed))
        moves = run.dice.choices(list(MOVES), list(MOVES.values()), k=_STEPS)
        try:
            for move in ("write", "write", "back_up", *moves):
                run.log.append(move)
                getattr(run, move)()
                run.compare()
            run.audit()
        except Broken as cause:
            raise Broken(f"{cause}, after: {' '.join(run.log)}") from None
        return "all that had to go was gone, and all else remained"
