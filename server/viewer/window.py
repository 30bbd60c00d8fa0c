"""The viewer in a window of its own, and asking which memory to open in it."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ...ledger.base.errors import Error, InvalidInput
from ...ledger.home import home_folder

# Browsers that have an app mode: a window with no tabs and no address bar.
_BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "microsoft-edge", "brave-browser"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)


@contextmanager
def opened_window(url: str) -> Iterator[subprocess.Popen[bytes] | None]:
    """The window's process, which ends when it is closed. None if no browser has an app mode."""
    program = next(filter(None, (shutil.which(os.path.expandvars(one)) for one in _BROWSERS)), None)
    if program is None:
        yield None
        return
    # With a profile of its own, the browser does not hand the window to one that is running.
    with tempfile.TemporaryDirectory(prefix="tallybook-", ignore_cleanup_errors=True) as profile:
        flags = [f"--user-data-dir={profile}", "--no-first-run", "--no-default-browser-check"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            [program, *flags, "--window-size=1280,860", f"--app={url}"],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
        ) as window:
            try:
                yield window
            finally:
                window.terminate()


def _choice_file() -> Path:
    return home_folder() / "window.json"


def remembered() -> list[str]:
    """What the window last showed, if all of it is still there."""
    with suppress(OSError, ValueError):
        paths = msgspec.json.decode(_choice_file().read_bytes(), type=list[str])
        if all(map(os.path.exists, paths)):
            return paths
    return []


def remember(paths: Sequence[str]) -> None:
    # Failing that, it asks again next time.
    with suppress(OSError, UnicodeError):
        _choice_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _choice_file().write_bytes(msgspec.json.encode([*map(os.path.abspath, paths)]))


def ask_which() -> str:
    """In the terminal or, when started from a desktop, in the system's file dialog."""
    if sys.stdin and sys.stdin.isatty():
        print("Which memory? A ledger, a folder of notes or a file: ", end="", file=sys.stderr)
        # A terminal quotes a path that is dropped on it.
        chosen = sys.stdin.readline().strip().strip("'\"")
    else:
        chosen = _ask_in_dialog()
    if not chosen:
        raise InvalidInput("No memory was chosen. Name one: `tallybook serve --window PATH`.")
    return os.path.expanduser(chosen)


def _ask_in_dialog() -> str:
    cannot = "There is no way to ask which memory to open. Run `tallybook serve --window PATH`."
    try:
        import tkinter
        from tkinter import filedialog, messagebox
    except ImportError:
        raise Error(cannot) from None
    try:
        root = tkinter.Tk()
    except tkinter.TclError:
        raise Error(cannot) from None
    root.withdraw()
    try:
        is_folder = messagebox.askyesnocancel(
            "Tallybook", "Open a folder of notes?", detail="No opens a ledger or another file."
        )
        if is_folder is None:
            return ""
        ask = filedialog.askdirectory if is_folder else filedialog.askopenfilename
        return ask(title="Which memory?") or ""
    finally:
        root.destroy()
