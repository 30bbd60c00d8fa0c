"""The body of the event that ends an import."""

from .base import Control


class ImportBody(Control, frozen=True, kw_only=True):
    """Its records lie between it and its `note`, which holds the source's path.

    Imports of one source share `source`: the seq of the first one's note.
    """

    KIND = "import"

    format: str
    source: int
    read: int
    imported: int
    already_present: int
    skipped: int
    counts: dict[str, int]
    # The user chose to import whatever the source held, erased before or not.
    overrides_erasures: bool = False
    # Every record had an id of its own, so none is known by its place in this source.
    all_by_id: bool = False


BODIES = (ImportBody,)
