"""An erasure that is not finished is not a success."""

from ...memory.erasure.erase import Erasure


def exit_status(erasure: Erasure) -> int:
    return int(erasure.status == "unfinished")
