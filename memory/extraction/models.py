"""The three ways to a model: a callable, a command and an endpoint."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

import msgspec

from ...ledger.base.errors import InvalidInput
from ...recall.endpoint import Endpoint, ModelFailed, ModelUnavailable
from ...text.masking import mask_secrets, mask_value
from .contract import Model, Request

Function = Callable[[dict[str, Any]], object]

# Set for a command. An agent's own command line would otherwise run the hooks, and so itself.
INSIDE_VARIABLE = "TALLYBOOK_EXTRACTING"
# Generous, since the background has no setting for it and a function may load its model first.
_CALLABLE_SECONDS = 600.0


def of_callable(function: Function, timeout_seconds: float | None = None) -> Model:
    name = str(getattr(function, "__name__", type(function).__name__))
    seconds = timeout_seconds or _CALLABLE_SECONDS

    def call(request: Request) -> object:
        from concurrent.futures import Future, wait

        answer: Future[object] = Future()

        def ask() -> None:
            try:
                answer.set_result(function(msgspec.json.decode(msgspec.json.encode(request))))
            except BaseException as cause:
                answer.set_exception(cause)

        # A function cannot be stopped, so one that hangs is left behind on its own thread.
        threading.Thread(target=copy_context().run, args=[ask], name="model", daemon=True).start()
        if not wait([answer], seconds).done:
            raise ModelFailed(f"{name} did not answer within {seconds:g} seconds.")
        try:
            return answer.result()
        except Exception as cause:
            raise ModelFailed(f"{name} raised {type(cause).__name__}: {cause!s:.300}") from cause

    return Model("callable", name, call)


def of_endpoint(endpoint: Endpoint) -> Model:
    def call(request: Request) -> str:
        fields = msgspec.to_builtins(request)
        # What never changes comes first, where a server can reuse its work on it.
        schema = msgspec.json.encode(fields.pop("schema")).decode()
        instructions = f"{fields.pop('instructions')}\n\nschema: {schema}"
        if not endpoint.is_local:
            fields["facts"] = mask_value(fields["facts"])
            for one in (*fields["turns"], *fields.get("earlier", ()), *fields.get("memories", ())):
                one["text"] = mask_secrets(one["text"])
        return endpoint.chat(instructions, msgspec.json.encode(fields).decode(), request.schema)

    return Model("endpoint", endpoint.model, call)


def words_of(command: str) -> list[str]:
    """With the program and any files named in full, so that they mean the same in every folder."""
    import shlex
    import shutil

    try:
        words = shlex.split(command, posix=os.name == "posix")
    except ValueError as cause:
        raise InvalidInput(f"`command` cannot be read: {cause}.") from None
    if not words or "\0" in command:
        raise InvalidInput("`command` must name a program.")
    if (program := shutil.which(os.path.expanduser(words[0]))) is None:
        raise InvalidInput(
            f"There is no program {words[0][:80]!r}. `command` runs without a shell: for pipes "
            "or variables, write sh -c '...'."
        )
    files = [os.path.expanduser(word) for word in words[1:]]
    return [
        os.path.abspath(program),
        *(
            os.path.abspath(file) if os.path.isfile(file) else word
            for word, file in zip(words[1:], files, strict=True)
        ),
    ]


def of_command(words: Sequence[str], timeout_seconds: float, folder: Path | None) -> Model:
    # Only the program's name is recorded, since its arguments may hold a key.
    name = Path(words[0]).name

    def call(request: Request) -> bytes:
        import signal
        import subprocess

        try:
            process = subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=os.environ | {INSIDE_VARIABLE: "1"},
                start_new_session=True,
            )
        except OSError as cause:
            raise ModelUnavailable(f"Cannot run {words[0]}: {cause.strerror}.") from None
        with process:
            try:
                answer, said = process.communicate(msgspec.json.encode(request), timeout_seconds)
            except BaseException as cause:
                # With whatever it started, or a wrapper script would leave its model running.
                with suppress(OSError, AttributeError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                if isinstance(cause, subprocess.TimeoutExpired):
                    raise ModelFailed(
                        f"{name} did not answer within {timeout_seconds:g} seconds."
                    ) from None
                raise
        if process.returncode:
            last = " ".join((said or answer)[-300:].decode(errors="replace").split())
            raise ModelFailed(f"{name} ended with status {process.returncode}. {last}".strip())
        return answer

    return Model("command", name, call)
