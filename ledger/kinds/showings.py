"""The body of a showing: records were put in front of an agent."""

from collections.abc import Sequence

from .base import Scoped, Traits


class ShownBody(Scoped, frozen=True, kw_only=True):
    """Its scope and episode are the reader's, and its header's `valid_from` is when it read.

    The ids are not links: nothing rests on a showing, and erasing one leaves no sign of what it
    named. It outlives the erasure of any record that it names.
    """

    KIND = "shown"
    TRAITS = Traits(
        role="trace",
        searched=False,
        in_context=False,
        exported_as=None,
        repeatable=True,
        compared=False,
        name_fields=(),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"ids", "afresh", "read"}

    ids: Sequence[str]
    # The conversation had just been compacted or cleared, and so lost what it was shown before.
    afresh: bool = False
    # The operation whose answer a server recorded. None where the caller reported it.
    read: str | None = None

    def needs_surface(self) -> bool:
        return True

    def display_text(self) -> str:
        return f"shown {len(self.ids)} record{'s' * (len(self.ids) != 1)}"

    def search_text(self) -> str | None:
        return None

    def erased_values(self) -> list[str]:
        return []


BODIES = (ShownBody,)
