"""ShadowGraph's decisions, what happened to them, and its attempts."""

import re
from typing import Any, cast, get_args

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.base.values import value_text
from ...ledger.kinds.decisions import (
    AcknowledgementBody,
    Alternative,
    AttemptBody,
    AttemptResult,
    DecisionBody,
    EvidenceBody,
    OutcomeBody,
    OutcomeResult,
    Rule,
    Status,
    StatusBody,
)
from ...memory.decisions.inputs import RuleInput, parse_rule
from ..reading.fields import Fields
from ..reading.importer import Entries, Item, Links, Place, Skip, present
from .shadowgraph_store import Store, as_word, attribution, confidence_of

_OLD_STATUSES = {"": "proposed", "active": "proposed", "aging": "stale"}
# Unlike ShadowGraph's own test, "no errors" is not a failure.
_FAILURE = re.compile(r"(?<!\bno )(?<!\bwithout )\b\w*(fail|regression|error)", re.IGNORECASE)
_SUCCESS = re.compile(r"\W*(worked|works|succe|passed|fixed|ok\b)", re.IGNORECASE)


class Decisions:
    def __init__(self, store: Store) -> None:
        self._store = store

    def _rule(self, value: Any) -> Rule | str:
        if isinstance(value, str):
            return value
        fields = Fields(value)
        rule = RuleInput(
            key=fields.text("key"),
            operator=fields.text("operator") or "equals",
            value=fields.raw("value"),
            unit=fields.name("unit"),
        )
        try:
            return parse_rule("rule", rule)
        except (InvalidInput, UnicodeEncodeError):
            self._store.source.note("Rules that could never be judged were kept as rules in words.")
            return f"{rule['key']} {rule['operator']} {rule['value']}"

    def _alternative(self, value: Any) -> Alternative:
        fields = Fields({"label": value} if isinstance(value, str) else value)
        return Alternative(
            label=fields.text("label"),
            reason_rejected=fields.text("reasonrejected", "reason"),
            reopen_when=[*map(self._rule, fields.items("reopenwhen"))],
        )

    def decision(self, where: str, fields: Fields) -> Entries:
        store, review_after = self._store, self._store.time(fields.get("reviewafter"))
        # Reloading a store drops `sourceRaw`, which must not look like a change.
        evidence = [
            {name: part for name, part in one.items() if name != "sourceRaw"}
            if isinstance(one, dict)
            else {"source": one}
            for one in fields.items("evidence")
        ]
        sources = (str(one.get("source") or "unknown")[:1000] for one in evidence)
        body = DecisionBody(
            title=fields.text("title"),
            chosen=fields.text("chosen"),
            goal=fields.text("goal"),
            assumptions=[*map(value_text, fields.items("assumptions"))],
            alternatives=[*map(self._alternative, fields.items("alternatives"))],
            review_after=None if review_after is None else clock.to_text(review_after),
            confidence=confidence_of(fields),
            sources=[*dict.fromkeys(one for one in sources if one != "unknown")],
            metadata=_session(fields)
            | present(evidence=evidence, failed_attempts=fields.items("failedattempts")),
            **store.provenance(fields),
        )
        yield Item(where, store.place(fields), body, store.start(fields))

    def changes(self, where: str, fields: Fields) -> Entries:
        store, place = self._store, self._store.place(fields)
        scope = store.source.scope | {"project": store.provenance(fields)["project"]}
        about: Links = {"about": place}
        for number, (status, at, actor) in enumerate(self._statuses(fields), 1):
            links = dict(about)
            if status == "superseded" and (by := store.ends.get(fields.text("supersededby"))):
                links["superseded_by"] = store.place(by.record)
            body = StatusBody(about="", status=status, actor=actor, **scope)
            yield Item(
                f"{where}, status {number}", (f"{place[0]} status", number), body, at, links=links
            )
        if fields.get("outcome"):
            outcome = fields.part("outcome")
            result, at = as_word(outcome.get("status")), store.time(outcome.get("observedat"))
            recorded = OutcomeBody(
                about="",
                result=cast(
                    OutcomeResult, result if result in get_args(OutcomeResult) else "unknown"
                ),
                lessons=[*map(value_text, outcome.items("lessons"))],
                **attribution(outcome),
                metadata=outcome.rest(),
                **scope,
            )
            yield Item(f"{where}, outcome", _outcome_place(place), recorded, at, links=about)
        contributions = fields.part("confidence").part("basis").items("contributions")
        further = [one for one in map(Fields, contributions) if one.get("kind") == "evidence"]
        for number, one in enumerate(further, 1):
            evidence = EvidenceBody(
                about="",
                supports=not one.text("direction").startswith("-"),
                **present(key=one.name("key"), reason=one.text("reason")),
                **attribution(one, one.part("provenance")),
                **scope,
            )
            own, at = (f"{place[0]} evidence", number), store.time(one.get("at"))
            yield Item(f"{where}, evidence {number}", own, evidence, at, links=about)

    def _statuses(self, fields: Fields) -> list[tuple[Status, int | None, str | None]]:
        """The journal's changes, and the final status if the journal does not reach it."""
        steps = [
            (entry.part("transition"), entry.part("payload"), entry.get("at"))
            for entry in self._store.journal.get(fields.text("id"), [])
            if str(entry.get("type")).startswith("decision.")
        ]
        said = [
            (one.get("to") or payload.get("status"), at, one.name("actor"))
            for one, payload, at in steps
        ]
        said = [one for one in said if one[0]]
        said.append((fields.get("status"), fields.get("updatedat", "createdat"), None))
        changes: list[tuple[Status, int | None, str | None]] = []
        for written, at, actor in said:
            status = _OLD_STATUSES.get(as_word(written), as_word(written))
            if status not in get_args(Status):
                raise InvalidInput(f"its status, {status[:40]!r}, is none of ShadowGraph's")
            # Here a decision is stale by its review date, and that is not an event.
            is_implied = status == "stale" and fields.get("reviewafter")
            if status != (changes[-1][0] if changes else "proposed") and not is_implied:
                changes.append((cast(Status, status), self._store.time(at), actor))
        return changes

    def attempt(self, where: str, fields: Fields) -> Entries:
        store, observed = self._store, fields.text("result")
        result = as_word(fields.get("resultclass"))
        if result not in get_args(AttemptResult):
            has_failed, has_worked = _FAILURE.search(observed), _SUCCESS.match(observed)
            result = "failed" if has_failed else "succeeded" if has_worked else "inconclusive"
        related = (store.ends.get(str(one)) for one in fields.items("relatedto"))
        decisions = [one.record for one in related if one and one.record.has("chosen")]
        body = AttemptBody(
            approach=fields.text("solution"),
            result=cast(AttemptResult, result),
            observed=observed,
            environment=fields.text("environment"),
            lesson=fields.text("reason"),
            reusable_when=[*map(self._rule, fields.items("reusablewhen"))],
            metadata=_session(fields) | present(related_to=fields.items("relatedto")),
            **store.provenance(fields),
        )
        links: Links = {"decision": store.place(decisions[0])} if decisions else {}
        yield Item(where, store.place(fields), body, store.start(fields), links=links)

    def acknowledgement(self, where: str, fields: Fields) -> Entries:
        store = self._store
        decision = store.ends.get(fields.text("decisionid"))
        if fields.get("status") != "acknowledged" or decision is None:
            yield Skip(where, "an open signal is not stored here: `review` works it out")
            return
        place, at = (
            store.place(decision.record),
            store.time(fields.get("acknowledgedat", "createdat")),
        )
        project, causes = (
            store.provenance(decision.record)["project"],
            fields.text("reason").split(", "),
        )
        # What was acknowledged is the value that each key had then.
        breaches = {
            fact.text("key"): store.place(fact)
            for _, fact in store.of_kind("fact")
            if fact.get("key") in causes
            and store.provenance(fact)["project"] == project
            and (store.start(fact) or 0) <= (at or clock.FOREVER)
        }
        others = {"review date reached": place, "decision outcome failed": _outcome_place(place)}
        breaches |= {cause: one for cause, one in others.items() if cause in causes}
        if not breaches:
            yield Skip(where, "no stored record caused the signal")
            return
        body = AcknowledgementBody(
            about="", breaches=[], **store.source.scope | {"project": project}
        )
        links: Links = {"about": place, "breaches": [*breaches.values()]}
        yield Item(where, store.place(fields), body, at, links=links)


def _outcome_place(decision: Place) -> Place:
    return f"{decision[0]} outcome", 0


def _session(fields: Fields) -> dict[str, Any]:
    return present(client=fields.get("client"), session=fields.get("sessionid"))
