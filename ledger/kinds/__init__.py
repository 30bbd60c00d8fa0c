"""Every event kind that this version knows.

A release that adds a kind also raises the projection version. That makes an older writer replay
the ledger, meet the kind and refuse to write.
"""

from importlib import import_module
from pkgutil import iter_modules

from .base import Body

BODIES: dict[str, type[Body]] = {
    body.KIND: body
    for module in iter_modules(__path__)
    for body in getattr(import_module(f"{__name__}.{module.name}"), "BODIES", ())
}
