"""The operation that extracts, and chooses what does it."""

from typing import Annotated

from msgspec import Meta

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.extractions import Extractor
from ...ledger.store import Store
from ...projections.state.subset import Subset
from ...projections.tables.names import ScopeFilter
from ...recall.endpoint import Endpoint
from ..core import writing
from ..core.arguments import Name, OnlyEpisode, OnlyProject, OnlyUser, Text, doc
from ..core.operation import operation
from ..core.results import Result
from . import choice, models
from .choice import Choice, Command
from .contract import Model
from .hubs import summarise_hubs
from .run import Run

_TIMEOUT_SECONDS = 120.0


class Extraction(Result, frozen=True, kw_only=True):
    """What one call did. `waiting` turns, `failed` ones among them, are left for the next.

    `dropped` counts claims that cited no turn of their request, or could not be recorded.
    """

    extractor: Extractor
    model: str | None
    turns: int
    recorded: dict[str, int]
    dropped: int
    failed: int
    waiting: int
    error: str | None


@operation("write", local=True)
def extract(
    store: Store,
    *,
    command: Annotated[
        Text | None, doc("A command that reads the request on stdin and prints the answer.")
    ] = None,
    url: Annotated[
        Name | None, doc("An OpenAI-compatible endpoint, such as http://localhost:11434/v1.")
    ] = None,
    model: Annotated[Name | None, doc("The endpoint's model.")] = None,
    allow_remote: Annotated[
        bool, doc("Let `url` be another machine, which gets the text.")
    ] = False,
    timeout_seconds: Annotated[
        Annotated[float, Meta(gt=0, le=86_400)] | None,
        doc("How long the model may take over one request. Default: 120, or 600 for a callable."),
    ] = None,
    rules: Annotated[bool, doc("Use the built-in rules, though a model is saved.")] = False,
    save: Annotated[bool, doc("Keep this choice in the home, for hooks and servers too.")] = False,
    project: OnlyProject = None,
    user: OnlyUser = None,
    episode: OnlyEpisode = None,
    limit: Annotated[
        Annotated[int, Meta(ge=0)] | None, doc("The most turns to read. Default: all.")
    ] = None,
    hubs: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None,
        doc("Read no turns, and summarise this many of the most used parts of a map of code."),
    ] = None,
) -> Extraction:
    """Read the turns that have not been extracted, and record what they state, citing them.

    It uses the model that you name, the book's extractor or the saved choice, and otherwise the
    built-in rules. It waits for background extraction. If it fails or is stopped, call it again.
    """
    writing.refuse_in_batch(store, "extract")
    chosen = _chosen(command, url, model, allow_remote, timeout_seconds, rules)
    is_given = chosen is None and store in choice.GIVEN
    if timeout_seconds is not None and command is None and url is None and not is_given:
        raise InvalidInput("`timeout_seconds` goes with `command`, `url` or a book's extractor.")
    if save and chosen is None:
        raise InvalidInput("`save` needs a choice to keep: `command`, `url` or `rules`.")
    # A write, so that a ledger that cannot be written is refused before any model is paid.
    with store.write() as transaction:
        within = Subset(project, user, episode).selection(transaction.db)
    if save and chosen is not None:
        choice.save(store, chosen)
        reader = choice.saved_model(store.home, store.path)
    else:
        reader = choice.model_for(store, timeout_seconds) if chosen is None else chosen.model()
    if hubs is not None:
        return _of_hubs(store, reader, ScopeFilter(project, user), hubs)
    run = Run(store, reader, within, limit=limit)
    # A book's method holds its lock throughout. Other threads must not wait for the model.
    store.lock.release()
    try:
        run.go()
    finally:
        store.lock.acquire()
    with store.read() as snapshot:
        return Extraction(
            extractor=reader.by if reader else "rules",
            model=reader.name if reader else None,
            turns=run.turns,
            recorded=dict(run.recorded),
            dropped=run.dropped,
            failed=run.failed,
            waiting=run.backlog.count(snapshot),
            error=run.error,
        )


def _of_hubs(store: Store, model: Model | None, scopes: ScopeFilter, most: int) -> Extraction:
    if model is None:
        raise InvalidInput("`hubs` needs a model. Give `command` or `url`, or save one.")
    store.lock.release()
    try:
        done = summarise_hubs(store, model, scopes, most)
    finally:
        store.lock.acquire()
    return Extraction(
        extractor=model.by,
        model=model.name,
        turns=0,
        recorded={"observation": done.recorded} if done.recorded else {},
        dropped=0,
        failed=done.failed,
        waiting=done.failed,
        error=done.error,
    )


def _chosen(
    command: str | None,
    url: str | None,
    model: str | None,
    allow_remote: bool,
    timeout_seconds: float | None,
    rules: bool,
) -> Choice | None:
    if (command is not None) + (url is not None) + rules > 1:
        raise InvalidInput("Give only one of `command`, `url` and `rules`.")
    if (url is None) != (model is None):
        raise InvalidInput("`url` and `model` go together: the endpoint, and its model's name.")
    if allow_remote and url is None:
        raise InvalidInput("`allow_remote` goes with `url`.")
    seconds = timeout_seconds or _TIMEOUT_SECONDS
    if command is not None:
        return Choice(command=Command(models.words_of(command), seconds))
    if url is not None and model is not None:
        return Choice(
            endpoint=Endpoint(
                url=url, model=model, allow_remote=allow_remote, timeout_seconds=seconds
            )
        )
    return Choice() if rules else None
