"""What the commands that copy content out of the ledger share."""

import os

from ...memory.book import Book
from ..command import Invocation


def open_to_record(invocation: Invocation, *, read_only: bool) -> Book:
    """Writable where the file is, so that the copy can be recorded."""
    path = invocation.path
    is_writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return invocation.open(read_only=read_only or not is_writable)
