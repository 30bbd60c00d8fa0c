"""Scoring every candidate against a query, one signal after another. docs/recall.md has the sum."""

import msgspec
import numpy as np

from ..ledger.base.clock import DAY
from ..ledger.base.errors import tampered
from ..ledger.kinds.graph import AliasBody, EntityBody
from ..ledger.kinds.records import FactBody, MemoryBody
from ..projections.state import glances, graph, outdated
from ..projections.state.todos import Todos
from ..projections.state.view import View
from ..projections.tables import features, records, trust, uses
from ..projections.tables.records import Selection
from ..projections.tables.strength import FADED_BELOW, strength_at
from ..text import date_cues, terms
from ..text.todo_cues import asks_what_is_left
from .best import best_places, top_places
from .candidates import Candidates, Floats, Ints, Mask, among, candidates
from .filters import Filters
from .lexical import Lexical, lexical
from .meaning import Meaning, meaning_of


class _Weights(msgspec.Struct, frozen=True):
    episode: float
    date: float


_WORDS_ALONE, _WITH_MEANING = _Weights(episode=0.5, date=2.0), _Weights(episode=0.25, date=1.5)
_MOST_QUERY_CHARS = 10_000
_MEANING_SHARE = 0.4
# The mean match is subtracted from every match. It is capped, since if most records match about
# equally well, subtracting all of it would blow their small differences up.
_HIGHEST_MEAN = 0.25
# The share of a turn's match that goes to the turn so many after it, or before it. Two turns on,
# the same speaker is usually still on the subject.
_NEIGHBOURS = {1: 0.5, 2: 0.4, -1: 0.5, -2: 0.25}
# The turn after a question gains this many times its usual share, since it is probably the answer.
_ANSWER_FACTOR, _QUESTION_SEEDS = 1.5, 10
_EVIDENCE_BONUS, _EVIDENCE_SEEDS = 0.5, 10
# A turn that is lifted by a fact that cites it reaches at most this share of the fact's score.
_BELOW_CITING_RECORD = 0.95
_AUTHOR_FACTOR = 1.5
# A tiny score, for a record that matches only by a common word or a date. It is listed, but last.
_FAINT = 0.001
_RECENCY_BONUS, _RECENCY_HALF_LIFE = 0.1, 30 * DAY
# Any more could round a 32-bit float down to zero.
_MOST_HALVINGS = 60
_TRUST_BONUS = 0.1
_PRESSING_BONUS = 0.1
_GRAPH_BONUS, _GRAPH_HOPS, _GRAPH_SEEDS, _GRAPH_REACH = 0.4, 2, 3, 200
_HELPED_BONUS, _HELPED_MATCH_BONUS, _MISLED_PENALTY = 0.1, 0.3, 0.5
_LINK_BONUS, _LINK_SEEDS = 0.3, 3
# Words, author and date are scored for every candidate. To save time, recency is scored only for
# the long list of the best records, and the other signals only for the short list.
_LONG_LIST, _SHORT_LIST = 1_000, 200
# At least this many revisions and outcomes are checked for being outdated, however small the page.
# Any beyond that are counted in the total unchecked.
_FEWEST_CHECKED = 50


class Scoring:
    """`scores` ranks. `raw` and `looked_up` hold each signal's own value, by place."""

    def __init__(self, view: View, query: str, filters: Filters) -> None:
        self._view, self._db, self._filters = view, view.snapshot.db, filters
        self.candidates: Candidates = candidates(view, filters)
        self.scores: Floats = np.zeros(len(self.candidates), np.float32)
        self.raw: dict[str, Floats | Mask] = {}
        self.looked_up: dict[str, dict[int, float]] = {}
        self.lexical = Lexical(self.scores, {})
        self.unavailable: dict[str, str] = {}
        self.vectors_missing = 0
        query = query[:_MOST_QUERY_CHARS]
        words = terms.of_query(query)
        meaning = meaning_of(view.snapshot, query, self.candidates.seqs)
        self._note_what_is_unavailable(meaning)
        if not words:
            self.unavailable["lexical"] = "The query has no letters or digits to search for."
        if not (words and len(self.candidates)):
            return
        self.lexical = lexical(view.snapshot, self.candidates, words)
        weights = self._match(meaning if isinstance(meaning, Meaning) else None)
        matched, dated = self.scores.copy(), self._dated(query)
        seeds = self._seeds(dated, weights)
        self._spread_through_episodes(seeds, matched, weights)
        self._spread_to_evidence(seeds, matched)
        self._spread_through_graph()
        self._apply_date(dated, weights)
        self._apply_author(query)
        self._apply_age_and_trust()
        self._apply_use(matched)
        if asks_what_is_left(query):
            self._put_open_todos_first()
        self._put_links_last()
        if filters.min_score:
            self.scores[self.scores < filters.min_score] = 0

    def best(self, most: int | None) -> Ints:
        """The best places. Checking whether a record is outdated is slow, so only the best are."""
        replaceable = self.candidates.of_kinds(*outdated.KINDS)
        if not self._filters.include_past and len(replaceable):
            judge, standing = outdated.Outdated(self._view), 0
            for place in replaceable[best_places(self.scores[replaceable], None)]:
                if most is not None and standing >= max(most, _FEWEST_CHECKED):
                    break
                if judge.share(self._view.snapshot.event(int(self.candidates.seqs[place]))) == 1:
                    self.scores[place] = 0
                else:
                    standing += 1
        places = best_places(self.scores, most)
        seqs = self.candidates.seqs[places].tolist()
        if records.count(self._db, Selection(seqs=seqs)) != len(seqs):
            raise tampered("The search index lists a record that the other projections lack")
        return places

    def total(self) -> int:
        return int(np.count_nonzero(self.scores > 0))

    def signals_at(self, place: int) -> dict[str, float]:
        found = {name: float(values[place]) for name, values in self.raw.items() if values[place]}
        return found | {name: by[place] for name, by in self.looked_up.items() if place in by}

    def _put_links_last(self) -> None:
        """A link between two notes only repeats them. It comes last, if its own words match."""
        if len(links := self.candidates.links_between_notes(self._view)):
            scores = self.scores
            own = scores[links] * (self.lexical.bm25[links] > 0)
            scores[links] = 0
            scores[links] = np.minimum(own, scores[scores > 0].min(initial=2) / 2)

    def _note_what_is_unavailable(self, meaning: Meaning | str) -> None:
        if isinstance(meaning, str):
            self.unavailable["meaning"] = meaning
        else:
            self.vectors_missing = int(np.count_nonzero(~meaning.has_vector))
        if not self.candidates.is_turn.any():
            self.unavailable["neighbours"] = "No turns were searched."
        elif not self.candidates.has_authors:
            self.unavailable["author"] = "No turn that was searched has an author."
        if not self.candidates.has_ties:
            self.unavailable["graph"] = "No relations or observations are in view."
        if not uses.exist(self._db):
            self.unavailable["reinforcement"] = "Nothing has been reinforced."

    def _match(self, meaning: Meaning | None) -> _Weights:
        self.raw["lexical"] = bm25 = self.lexical.bm25
        best = float(bm25.max()) or 1.0
        if meaning is not None and meaning.has_vector.any():
            share = bm25 / best
            self.raw["meaning"] = cosines = meaning.cosines
            near = np.maximum(cosines, 0) / max(float(cosines.max()), 0.001)
            # A record whose vector is still to come is judged by its words alone.
            near = np.where(meaning.has_vector, near, share)
            self.scores[:] = (1 - _MEANING_SHARE) * share + _MEANING_SHARE * near
            return _WITH_MEANING
        # How far each match is above the mean one, scaled so that the best match scores 1.
        mean = min(float(bm25.sum()) / best / len(bm25), _HIGHEST_MEAN)
        np.multiply(bm25, 1 / best / (1 - mean), out=self.scores)
        self.scores -= mean / (1 - mean)
        np.maximum(self.scores, bm25 * (_FAINT / best), out=self.scores)
        return _WORDS_ALONE

    def _dated(self, query: str) -> Mask | None:
        """Which records are from a date that the query names. None if it names none."""
        if not (periods := date_cues.periods(query, self._view.moment.at)):
            return None
        start = self.candidates.start
        dated, earliest, latest = np.zeros(len(start), bool), start.min(), start.max()
        for period in periods:
            if period.start <= latest and period.end > earliest:
                dated |= (start >= period.start) & (start < period.end)
        return dated

    def _faded(self, places: Ints, half_life: float) -> Floats:
        """1 for a new record, and half as much for each half-life of its age."""
        ages = self._view.moment.at - self.candidates.start_at(places)
        halvings = np.minimum(np.maximum(ages / half_life, 0), _MOST_HALVINGS)
        return np.exp2(-halvings, dtype=np.float32)

    def _seeds(self, dated: Mask | None, weights: _Weights) -> Ints:
        """The best matches, best first. Only these lift the records around them."""
        scores = self.scores
        if dated is not None:
            scores = np.where(dated, scores * weights.date, scores)
        places = top_places(scores, _LONG_LIST)
        boosted = scores[places] * (1 + _RECENCY_BONUS * self._faded(places, _RECENCY_HALF_LIFE))
        return places[best_places(boosted, _SHORT_LIST)]

    def _spread_through_episodes(self, seeds: Ints, matched: Floats, weights: _Weights) -> None:
        found, scores = self.candidates, self.scores
        turns, others = seeds[found.is_turn[seeds]], seeds[~found.is_turn[seeds]]
        # Only turns get the episode's bonus, so other records get one of their own to keep up.
        # The square root makes it large enough for a middling match to beat a turn that does not
        # match at all but is in the best match's episode.
        others = others[matched[others] > _FAINT]
        scores[others] += weights.episode * np.sqrt(matched[others])
        if not len(turns):
            return
        episodes, seqs = found.episodes(self._view.snapshot), found.seqs[turns]
        is_question = among(seqs, glances.questions(self._db, seqs[:_QUESTION_SEEDS].tolist()))
        self.raw["neighbours"] = beside = np.zeros(len(scores), np.float32)
        for distance, share in _NEIGHBOURS.items():
            places, gains = episodes.beside(turns, distance), share * matched[turns]
            if distance == 1:
                gains[is_question] *= _ANSWER_FACTOR
            np.maximum.at(beside, places[places >= 0], gains[places >= 0])
        members, best = episodes.shared(turns, weights.episode * matched[turns])
        self.raw["episode"] = bonus = np.zeros(len(scores), np.float32)
        bonus[members] = best
        scores[members] += beside[members] + best

    def _spread_to_evidence(self, seeds: Ints, matched: Floats) -> None:
        """A turn gains from a matching fact or memory that cites it, but stays below that."""
        found, scores = self.candidates, self.scores
        is_drawn = among(found.kind[seeds], map(features.code, (FactBody.KIND, MemoryBody.KIND)))
        drawn = seeds[is_drawn][:_EVIDENCE_SEEDS]
        lifted = self.looked_up.setdefault("cited_by_match", {})
        latest_form = self._view.snapshot.controls.erasures.latest_form
        for citing, cited in glances.cited_by(self._db, found.seqs[drawn].tolist()):
            seed, place = found.places([citing, latest_form(cited)]).tolist()
            if place >= 0 and found.is_turn[place] and place not in lifted:
                lifted[place] = gain = _EVIDENCE_BONUS * float(matched[seed])
                ceiling = _BELOW_CITING_RECORD * scores[seed]
                scores[place] = max(scores[place], min(scores[place] + gain, ceiling))

    def _spread_through_graph(self) -> None:
        if not self.candidates.has_ties:
            return
        scores, seqs = self.scores, self.candidates.seqs
        names = self.candidates.of_kinds(EntityBody.KIND, AliasBody.KIND)
        seeds = {*best_places(scores, _GRAPH_SEEDS), *names[best_places(scores[names], 1)]}
        bonus, distances = dict[int, float](), self.looked_up.setdefault("graph_distance", {})
        for seed in sorted(seeds):
            near = graph.within(self._view, [int(seqs[seed])], _GRAPH_HOPS, _GRAPH_REACH)
            places, full_gain = self.candidates.places(near), _GRAPH_BONUS * float(scores[seed])
            for place, hops in zip(places.tolist(), near.values(), strict=True):
                gain = full_gain * 0.5**hops
                if place not in (-1, int(seed)) and gain > bonus.get(place, 0):
                    bonus[place], distances[place] = gain, hops
        scores[[*bonus]] += [*bonus.values()]

    def _apply_date(self, dated: Mask | None, weights: _Weights) -> None:
        if dated is not None:
            self.raw["date"] = dated
            self.scores[dated] = np.maximum(self.scores[dated], _FAINT) * weights.date

    def _apply_author(self, query: str) -> None:
        is_named = np.zeros(len(self.scores), bool)
        for places in map(self.candidates.authored_by, terms.naming(query)):
            if places is not None:
                # A first and a last name may both name one author, who gains once.
                new = places[~is_named[places]] if "author" in self.raw else places
                self.scores[new] *= _AUTHOR_FACTOR
                is_named[new], self.raw["author"] = True, is_named

    def _apply_age_and_trust(self) -> None:
        scores = self.scores
        places = top_places(scores, _LONG_LIST)
        self.raw["recency"] = recency = np.zeros(len(scores), np.float32)
        recency[places] = self._faded(places, _RECENCY_HALF_LIFE)
        scores[places] *= 1 + _RECENCY_BONUS * recency[places]
        places = places[top_places(scores[places], _SHORT_LIST)]
        scores[places] *= 1 + _TRUST_BONUS * self._trusts(places)

    def _trusts(self, places: Ints) -> Floats:
        """Most records' trust follows from their age alone. Only the others are looked up."""
        found, moment, days = self.candidates, self._view.moment, self._filters.half_life_days
        trusts = self._faded(places, days * DAY)
        if weighed := trust.not_by_age_alone(self._db, found.seqs[places].tolist()):
            looked_up = trust.trusts(self._db, Selection(seqs=weighed), moment, days)
            trusts[places.searchsorted(found.places(looked_up))] = [*looked_up.values()]
        return trusts

    def _put_open_todos_first(self) -> None:
        """To-dos that match the query's other words come first. The rest follow by urgency."""
        places = self.candidates.places(row.seq for row in Todos(self._view).most_pressing())
        places = places[places >= 0]
        self.looked_up["open_todo"] = dict.fromkeys(places.tolist(), 1.0)
        lead = max(float(self.scores.max()), 1.0)
        self.scores[places] += lead + np.linspace(_PRESSING_BONUS, _FAINT, len(places))

    def _apply_use(self, matched: Floats) -> None:
        if "reinforcement" in self.unavailable:
            return
        db, moment, scores, found = self._db, self._view.moment, self.scores, self.candidates
        shortlist = best_places(scores, _SHORT_LIST)
        used = uses.used_records(db, found.seqs[shortlist].tolist())
        history = {seq: uses.of_record(db, seq, moment) for seq in used}
        bonus, linked = dict[int, float](), self.looked_up.setdefault("used_together", {})
        for seed in shortlist[:_LINK_SEEDS]:
            seq = int(found.seqs[seed])
            shared = uses.shared(db, history.get(seq, ()), seq)
            for place, together in zip(found.places(shared).tolist(), shared.values(), strict=True):
                link = strength_at(together, moment.at).value
                gain = _LINK_BONUS * link * scores[seed]
                if place >= 0 and link >= FADED_BELOW and gain > bonus.get(place, 0):
                    bonus[place], linked[place] = gain, link
        strengths = self.looked_up.setdefault("reinforcement", {})
        for place, own in zip(found.places(history).tolist(), history.values(), strict=True):
            if own:
                strengths[place] = value = strength_at(own, moment.at).value
                # A record that helped before gains most when it also matches this query.
                # Otherwise it would rise in the answers to unrelated questions.
                helped = _HELPED_BONUS + _HELPED_MATCH_BONUS * matched[place] ** 2
                scores[place] *= 1 + value * (helped if value > 0 else _MISLED_PENALTY)
        for place, gain in bonus.items():
            scores[place] += gain
