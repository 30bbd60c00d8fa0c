"""Commands with behaviour of their own: one file each, imported only when it is needed.

`some_name.py` adds the command `some-name`, or replaces the one generated from the operation of
that name. It defines `run`:

    @command("verify")  # The operation whose flags it takes, if any.
    @click.option("--strict", is_flag=True)
    def run(invocation: Invocation, arguments: dict[str, Any], strict: bool) -> int:
        return invocation.show(invocation.call("verify", **arguments))

`run` may also be any click command or group. `tallybook --help` imports every file here, so heavy
imports belong inside `run`. A file whose name starts with `_` is no command.
"""
