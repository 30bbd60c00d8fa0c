"""What connecting or disconnecting a client would change in its files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import skill
from .changes import Change
from .clients import Client, Files
from .commands import Target, is_hook
from .jsonc import Place
from .settings import Settings, settings_of

SERVER_NAME = "tallybook"


class Plan:
    def __init__(self, client: Client, files: Files) -> None:
        self._client, self._files = client, files
        self._changes: dict[Path, Change] = {}
        self.notes: list[str] = []

    @property
    def changes(self) -> list[Change]:
        return [one for one in self._changes.values() if one.is_needed]

    def connect(self, target: Target) -> None:
        place = (self._client.section, SERVER_NAME)
        with self._editing(self._files.server) as settings:
            _merge(settings, place, self._client.server(target, memory=True))
        if self._files.hooks:
            with self._editing(self._files.hooks) as settings:
                _set_hooks(settings, self._client.hooks(target))
        self._set_skill(skill.text_for(skill.listed_tools("compact", target.user)))

    def remove(self) -> None:
        place = (self._client.section, SERVER_NAME)
        with self._editing(self._files.server) as settings:
            if settings.get(*place) is not None:
                settings.delete(place)
                settings.delete_if_empty(place[:1])
        if self._files.hooks:
            with self._editing(self._files.hooks) as settings:
                _set_hooks(settings, {})
        self._set_skill(None)

    def _change(self, path: Path) -> Change:
        return self._changes.get(path) or self._changes.setdefault(path, Change(path))

    @contextmanager
    def _editing(self, path: Path) -> Iterator[Settings]:
        change = self._change(path)
        settings = settings_of(path, change.text or "")
        before = settings.text
        yield settings
        if settings.text != before:
            is_gone = settings.says_nothing() and not path.is_symlink()
            change.text = None if is_gone else settings.text

    def _set_skill(self, text: str | None) -> None:
        if self._files.skills:
            change = self._change(self._files.skills / skill.FILE)
            if change.text is None or skill.is_unedited(change.text):
                change.text = text
            else:
                self.notes.append(f"{change.path} was edited or is older, and is left as it is.")


def _merge(settings: Settings, place: Place, fields: dict[str, Any]) -> None:
    """What the user added to the entry, such as a timeout or a variable, stays."""
    if not isinstance(settings.get(*place), dict):
        return settings.put(place, fields)
    for name, value in fields.items():
        if isinstance(value, dict):
            _merge(settings, (*place, name), value)
        else:
            settings.put((*place, name), value)
    return None


def hook_places(settings: Settings) -> list[Place]:
    """Tallybook's handlers, whether an event lists them directly or in groups."""

    def within(value: Any, place: Place) -> Iterator[Place]:
        if is_hook(value):
            yield place
        elif isinstance(value, dict | list):
            for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from within(inner, (*place, step))

    return [*within(settings.get("hooks"), ("hooks",))]


def _set_hooks(settings: Settings, wanted: dict[str, Any]) -> None:
    events = wanted.get("hooks", {})
    places = hook_places(settings)[::-1]
    first = {place[1]: place for place in places}
    for place in places:
        if (event := place[1]) in events and place == first[event]:
            # In place, since Codex knows a hook that it trusts by its position.
            [entry] = events[event]
            _merge(settings, place, entry["hooks"][0] if "hooks" in entry else entry)
            continue
        settings.delete(place)
        if len(place) > 3 and settings.get(*place[:-1]) == []:
            settings.delete(place[:3])
        settings.delete_if_empty(place[:2])
        settings.delete_if_empty(place[:1])
    for name in wanted.keys() - {"hooks"} - settings.data().keys():
        settings.put((name,), wanted[name])
    for event, [entry] in events.items():
        if event not in first:
            listed = settings.get("hooks", event)
            settings.put(("hooks", event, len(listed) if isinstance(listed, list) else 0), entry)
