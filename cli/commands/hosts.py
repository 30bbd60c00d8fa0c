"""`tallybook join`, which has no ledger to run on until it has made one."""

import click

from ..core.command import Invocation, command


@command()
@click.argument("url")
@click.option("--schema", default="tallybook", help="The PostgreSQL schema that `share` was given.")
@click.option("--name", help="What receipts call this replica. Default: the machine's name.")
@click.option("--key", metavar="KEY", help="The key that `share` printed, or its file.")
def join(invocation: Invocation, url: str, schema: str, name: str | None, key: str | None) -> int:
    """Make a replica of a ledger that was shared on PostgreSQL, in the file that --db names.

    It reads at once, and writes once its key is enrolled. On a replica, it sets a new URL.
    """
    from ...memory.hosts import joining

    return invocation.show(
        joining.join(invocation.path, url=url, schema=schema, name=name, key=key)
    )
