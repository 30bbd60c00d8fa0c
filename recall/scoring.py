"""Scoring every candidate against a query, one signal after another. docs/recall.md has the sum."""

import msgspec
import numpy as np

from ..ledger.base.clock import DAY
from ..ledger.base.errors import tampered
from ..ledger.kinds.graph import AliasBody, EntityBody
from ..ledger.kinds.records import FactBody, MemoryBody
from ..projections.state import graph, outdated
from ..projections.state.todos import Todos
from ..projections.state.view import View
from ..projections.tables import features, trust, uses
from ..projections.tables.records import Selection
from ..projections.tables.strength import FADED_BELOW, strength_at
from ..text import date_cues, terms
from ..text.todo_cues import asks_what_is_left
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
# Where most records match, their mean would turn a slight difference into all or nothing.
_HIGHEST_MEAN = 0.25
_NEIGHBOURS = ((1, 0.5), (2, 0.25))
_EVIDENCE_BONUS, _EVIDENCE_SEEDS = 0.5, 10
_BELOW_ITS_CLAIM = 0.95
_AUTHOR_FACTOR = 1.5
# Keeps in the list, below all else, what has only a common word or only the date.
_FAINT = 0.001
_RECENCY_BONUS, _RECENCY_HALF_LIFE = 0.1, 30 * DAY
_TRUST_BONUS = 0.1
_PRESSING_BONUS = 0.1
_GRAPH_BONUS, _GRAPH_HOPS, _GRAPH_SEEDS, _GRAPH_REACH = 0.4, 2, 3, 200
_HELPED_BONUS, _HELPED_MATCH_BONUS, _MISLED_PENALTY = 0.1, 0.3, 0.5
_LINK_BONUS, _LINK_SEEDS = 0.3, 3
# Trust and use are looked up record by record, so they reorder only this many of the best.
_SHORTLIST = 200
_GROUP_SIZE = 32
# So that the total is exact unless very many revisions and outcomes match.
_FEWEST_CHECKED = 50


def best_places(scores: Floats, most: int | None) -> Ints:
    """The places that scored, best first, and among equals newest first."""
    groups = len(scores) // _GROUP_SIZE
    floor, is_above = 0.0, scores > 0
    if most and most <= groups < np.count_nonzero(is_above):
        # At least `most` scores reach the best of that many groups, and few pass it.
        bests = scores[: groups * _GROUP_SIZE].reshape(_GROUP_SIZE, groups).max(axis=0)
        floor = np.sort(bests)[-most]
        is_above = scores > floor
    places = np.flatnonzero(is_above)
    if most and floor and len(places) < most:
        places = np.concatenate((places, np.flatnonzero(scores == floor)[-most:]))
    return places[np.lexsort((-places, -scores[places]))][:most]


def _scored(scores: Floats) -> Ints | slice:
    """An index that takes in the places which scored: just those where few did, and else all."""
    has_score = scores > 0
    is_few = np.count_nonzero(has_score) < len(scores) // 8
    return np.flatnonzero(has_score) if is_few else slice(None)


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
        matched = self.scores.copy()
        self._spread_through_episodes(weights)
        self._spread_to_evidence(matched)
        self._spread_through_graph()
        self._apply_cues(query, weights)
        self._apply_age_and_trust()
        self._apply_use(matched)
        if asks_what_is_left(query):
            self._put_open_todos_first()
        self._put_links_last()
        if filters.min_score:
            self.scores[self.scores < filters.min_score] = 0

    def best(self, most: int | None) -> Ints:
        """The best places. What is outdated is costly to tell, so only the best are checked."""
        replaceable = among(self.candidates.kind, map(features.code, outdated.KINDS))
        if not self._filters.include_past and replaceable.any():
            judge, standing = outdated.Outdated(self._view), 0
            for place in best_places(self.scores * replaceable, None):
                if most is not None and standing >= max(most, _FEWEST_CHECKED):
                    break
                if judge.share(self._view.snapshot.event(int(self.candidates.seqs[place]))) == 1:
                    self.scores[place] = 0
                else:
                    standing += 1
        return best_places(self.scores, most)

    def signals_at(self, place: int) -> dict[str, float]:
        found = {name: float(values[place]) for name, values in self.raw.items() if values[place]}
        return found | {name: by[place] for name, by in self.looked_up.items() if place in by}

    def _put_links_last(self) -> None:
        """A link between two notes says nothing that they do not. Only its own words find it."""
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
        # The z-score as a share of the best one, in which the deviation cancels.
        matched = _scored(bm25)
        share = bm25[matched] / best
        mean = min(float(share.sum(dtype=float)) / len(bm25), _HIGHEST_MEAN)
        self.scores[matched] = np.maximum((share - mean) / (1 - mean), _FAINT * share)
        return _WORDS_ALONE

    def _spread_through_episodes(self, weights: _Weights) -> None:
        turns, episodes = self.candidates.by_episode
        # A record that is no turn has no episode to lift it. The root keeps a fair match above the
        # turns that only share an episode with a good one.
        others = np.flatnonzero((self.scores > _FAINT) & ~self.candidates.is_turn)
        self.scores[others] += weights.episode * np.sqrt(self.scores[others])
        if not len(turns):
            return
        if (erasures := self._view.snapshot.controls.erasures).originals:
            # A redacted turn's replacement has the neighbours of the original.
            places = self.candidates.seqs[turns]
            moved = np.isin(places, [*erasures.originals])
            places[moved] = [*map(erasures.place, places[moved].tolist())]
            turns = turns[np.lexsort((places, episodes))]
        own, beside = self.scores[turns], np.zeros(len(turns), np.float32)
        for distance, weight in _NEIGHBOURS:
            passed = (episodes[distance:] == episodes[:-distance]) * np.float32(weight)
            np.maximum(beside[distance:], passed * own[:-distance], out=beside[distance:])
            np.maximum(beside[:-distance], passed * own[distance:], out=beside[:-distance])
        best = np.zeros(episodes[-1] + 1, np.float32)
        np.maximum.at(best, episodes, own)
        for name, values in (("neighbours", beside), ("episode", weights.episode * best[episodes])):
            self.raw[name] = bonus = np.zeros_like(self.scores)
            bonus[turns] = values
            self.scores += bonus

    def _spread_to_evidence(self, matched: Floats) -> None:
        """A turn gains up to a share of the best match that cites it, and never passes that."""
        found, scores = self.candidates, self.scores
        if not found.is_turn.any():
            return
        is_drawn = among(found.kind, map(features.code, (FactBody.KIND, MemoryBody.KIND)))
        lifted = self.looked_up.setdefault("cited_by_match", {})
        latest_form = self._view.snapshot.controls.erasures.latest_form
        for seed in best_places(matched * is_drawn, _EVIDENCE_SEEDS):
            cited = self._view.snapshot.header(int(found.seqs[seed])).linked("cites")
            for place in found.places(map(latest_form, cited)).tolist():
                if place >= 0 and found.is_turn[place] and place not in lifted:
                    lifted[place] = gain = _EVIDENCE_BONUS * float(matched[seed])
                    ceiling = _BELOW_ITS_CLAIM * scores[seed]
                    scores[place] = max(scores[place], min(scores[place] + gain, ceiling))

    def _spread_through_graph(self) -> None:
        if not self.candidates.has_ties:
            return
        scores, seqs = self.scores, self.candidates.seqs
        is_name = among(self.candidates.kind, map(features.code, (EntityBody.KIND, AliasBody.KIND)))
        seeds = {*best_places(scores, _GRAPH_SEEDS), *best_places(scores * is_name, 1)}
        bonus, distances = np.zeros_like(scores), self.looked_up.setdefault("graph_distance", {})
        for seed in sorted(seeds):
            near = graph.within(self._view, [int(seqs[seed])], _GRAPH_HOPS, _GRAPH_REACH)
            for place, hops in zip(self.candidates.places(near), near.values(), strict=True):
                gain = _GRAPH_BONUS * 0.5**hops * scores[seed]
                if place not in (-1, seed) and gain > bonus[place]:
                    bonus[place], distances[int(place)] = gain, hops
        scores += bonus

    def _apply_cues(self, query: str, weights: _Weights) -> None:
        found, start = self.candidates, self.candidates.start
        if periods := date_cues.periods(query, self._view.moment.at):
            self.raw["date"] = dated = np.zeros(len(found), bool)
            earliest, latest = start.min(), start.max()
            for period in periods:
                if period.start <= latest and period.end > earliest:
                    dated |= (start >= period.start) & (start < period.end)
            self.scores[dated] = np.maximum(self.scores[dated], _FAINT) * weights.date
        if (named := found.authored_by(terms.naming(query))) is not None:
            self.raw["author"] = named
            self.scores *= 1 + np.float32(_AUTHOR_FACTOR - 1) * named

    def _apply_age_and_trust(self) -> None:
        moment, scored = self._view.moment, _scored(self.scores)
        ages = (moment.at - self.candidates.start[scored]).astype(np.float32)
        self.raw["recency"] = recency = np.zeros_like(self.scores)
        recency[scored] = np.exp2((ages * (-1 / _RECENCY_HALF_LIFE)).clip(-60, 0))
        self.scores[scored] *= 1 + _RECENCY_BONUS * recency[scored]
        shortlist = best_places(self.scores, _SHORTLIST)
        seqs = self.candidates.seqs[shortlist].tolist()
        trusts = trust.trusts(self._db, Selection(seqs=seqs), moment, self._filters.half_life_days)
        if len(trusts) != len(seqs):
            raise tampered("The search index lists a record that the other projections lack")
        self.scores[shortlist] *= 1 + _TRUST_BONUS * np.array([trusts[seq] for seq in seqs])

    def _put_open_todos_first(self) -> None:
        """Those that the query's other words match lead, and then the most pressing."""
        places = self.candidates.places(row.seq for row in Todos(self._view).most_pressing())
        places = places[places >= 0]
        self.looked_up["open_todo"] = dict.fromkeys(places.tolist(), 1.0)
        lead = max(float(self.scores.max()), 1.0)
        self.scores[places] += lead + np.linspace(_PRESSING_BONUS, _FAINT, len(places))

    def _apply_use(self, matched: Floats) -> None:
        if "reinforcement" in self.unavailable:
            return
        db, moment, scores, found = self._db, self._view.moment, self.scores, self.candidates
        shortlist = best_places(scores, _SHORTLIST)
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
                # A favourite gains most where it fits, so that it does not crowd other questions.
                helped = _HELPED_BONUS + _HELPED_MATCH_BONUS * matched[place] ** 2
                scores[place] *= 1 + value * (helped if value > 0 else _MISLED_PENALTY)
        for place, gain in bonus.items():
            scores[place] += gain
