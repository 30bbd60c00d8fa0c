"""Finding the records that hold what a turn says, though they do not cite it."""

from collections import Counter

import msgspec

from ...ledger.kinds import TRAITS
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.records import SummaryBody, TurnBody
from ...projections.tables import names, records, search
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Selection
from ..language import english
from ..language.passages import SENTENCE_END, Roots
from ..language.support import content_words
from .examination import Examination

_KINDS = [kind for kind, traits in TRAITS.items() if traits.searched and kind != TurnBody.KIND]
_MOST_WORDS = 40
_NEWEST_WITH_A_WORD = 50
_MOST_CANDIDATES = 8
_LEAST_SHARE = 0.6


class Holders:
    """It reads the search index, so it can be used only after the pass."""

    def __init__(self, exam: Examination, roots: Roots) -> None:
        self._exam, self._roots = exam, roots
        self._scopes: dict[Scope, tuple[int, ...]] = {}
        self._has_records: dict[tuple[int, ...], bool] = {}
        self._having: dict[tuple[tuple[int, ...], str], list[int]] = {}
        self._sentences: dict[int, list[set[str]]] = {}

    def scopes_for(self, scope: Scope) -> tuple[int, ...]:
        """The scopes whose records can stand for a turn in this one."""
        if scope not in self._scopes:
            db, parts = self._exam.trusted_db, msgspec.structs.astuple(scope)
            wider = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True)
            related = names.scopes(db, wider) | names.scopes(db, ScopeFilter(*parts))
            # Another user's value is not this one's.
            self._scopes[scope] = tuple(
                number
                for number, one in related.items()
                if scope.user is None or one.user in (None, scope.user)
            )
        return self._scopes[scope]

    def hold(self, turn: TurnBody, told: frozenset[str]) -> bool:
        """Whether most of some record's sentence is among the roots that the turn `told`."""
        db, scopes = self._exam.trusted_db, self.scopes_for(turn.scope())
        within = Selection(scopes=scopes, kinds=_KINDS)
        if scopes not in self._has_records:
            self._has_records[scopes] = records.count(db, within) > 0
        if not self._has_records[scopes]:
            return False
        words = [one for one in dict.fromkeys(english.split(turn.text)) if self._roots[one] in told]
        sharing: Counter[int] = Counter()
        for word in words[:_MOST_WORDS]:
            if (scopes, word) not in self._having:
                found = search.having_all(
                    self._exam.searchable_db, word, within, _NEWEST_WITH_A_WORD
                )
                self._having[scopes, word] = found
            sharing.update(self._having[scopes, word])
        author = {self._roots[word] for word in english.split(turn.author or "")}
        return any(
            len(sentence & told) >= max(2, _LEAST_SHARE * len(sentence - author))
            for seq, shared in sharing.most_common(_MOST_CANDIDATES)
            if shared > 1
            for sentence in self._sentences_of(seq)
        )

    def _sentences_of(self, seq: int) -> list[set[str]]:
        if seq not in self._sentences:
            event = self._exam.event(seq)
            body = event.body if event else None
            text = body.display_text() if isinstance(body, Scoped) else ""
            # One sentence of a summary sums up several turns, a clause for each.
            text = text.replace(", ", "\n") if isinstance(body, SummaryBody) else text
            self._sentences[seq] = [
                {self._roots[word] for word in content_words(english.split(one), self._roots)}
                for one in SENTENCE_END.split(text)
            ]
        return self._sentences[seq]
