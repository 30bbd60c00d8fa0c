"""The body of the event that records an export. The file's path is in the linked note."""

from .base import Control


class ExportBody(Control, frozen=True, kw_only=True):
    """It is recorded before the content is read, so no erasure can slip in between unlisted."""

    KIND = "export"

    format: str
    masked: bool = False


BODIES = (ExportBody,)
