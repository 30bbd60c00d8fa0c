"""Opening the user's browser without letting it near this process's stdin and stdout."""

import os
import subprocess
import sys

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.stdin.read()))"
_SECONDS_TO_FAIL = 3


def open_browser(url: str) -> bool:
    """Whether there was a browser to open."""
    # Without TERM, a text browser is not tried.
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}
    try:
        opener = subprocess.Popen(
            [sys.executable, "-I", "-c", _OPEN],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,
        )
        opener.communicate(url.encode(), _SECONDS_TO_FAIL)
    except subprocess.TimeoutExpired:
        return True  # Some browsers return only when they are closed.
    except OSError:
        return False
    return opener.returncode == 0
