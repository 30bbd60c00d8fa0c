"""A PostgreSQL server in a temporary folder. It listens only on a socket in that folder."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

PASSWORD = "walnut-4417"
_SECONDS_TO_START = 60


def programs() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or (debian[-1] if debian else None)
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self) -> None:
        if (folder := programs()) is None:
            raise SystemExit("PostgreSQL's server is not installed: there is no `initdb`.")
        self._programs = folder
        # Not in a test's own folder: a socket's path is short, and the server's user must get in.
        self.folder = Path(tempfile.mkdtemp(prefix="tallybook-pg-"))
        self.url = f"postgresql://team:{PASSWORD}@/postgres?host={quote(str(self.folder))}"
        self._process: subprocess.Popen[bytes] | None = None
        self._as_owner: dict[str, Any] = {"cwd": self.folder}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def __enter__(self) -> Self:
        try:
            options = "-D data -U team -A scram-sha-256 --pwfile password --no-sync --no-locale"
            command = [self._programs / "initdb", *options.split(), "-E", "UTF8"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_owner)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        import psycopg

        if self._process:
            return
        command = [self._programs / "postgres", "-D", "data", "-k", self.folder, "-h", ""]
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_owner)
        deadline = time.monotonic() + _SECONDS_TO_START
        while True:
            try:
                self.sql("SELECT 1")
                return
            except psycopg.OperationalError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()[-2000:]) from None
                time.sleep(0.02)

    def crash(self) -> None:
        """Every process quits at once, with no checkpoint, so the next start replays the WAL."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        self._process = None

    def sql(self, statement: str, *values: object) -> list[Any]:
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []
