"""Commands with behaviour of their own. Every other operation gets a generated command.

    @command("verify")  # The operation whose flags it takes, if any.
    @click.option("--strict", is_flag=True)
    def verify(invocation: Invocation, arguments: dict[str, Any], strict: bool) -> int:
        return invocation.show(invocation.call("verify", **arguments))

Any click command or group will do. Commands share modules, so heavy imports belong inside the
function. `core/overview.py` gives each command its place in `tallybook --help`.
"""

# Each command's function, and the module that has it. Only the one that runs is imported.
MODULES = {
    **dict.fromkeys(("verify", "diff", "coverage"), "audit"),
    **dict.fromkeys(("backups", "purge_backups"), "backups"),
    "create_token": "tokens",
    "connect": "connect",
    "demo": "demo",
    "doctor": "doctor",
    "embed": "embed",
    **dict.fromkeys(("erase", "apply_retention", "erasure_list", "restore"), "erasure"),
    "redact": "erasure",
    "export_graph": "export_graph",
    **dict.fromkeys(("export", "check_export", "markdown_sync"), "exporting"),
    "hook": "hook",
    "import_file": "importing",
    "join": "hosts",
    "mcp": "mcp",
    "mcp_config": "mcp_config",
    **dict.fromkeys(("checkpoint", "prove", "check_proof", "receipt"), "proofs"),
    **dict.fromkeys(("key", "request_key", "create_verifier_key"), "proofs"),
    "serve": "serve",
    **dict.fromkeys(("init", "install_skill"), "setup"),
    "subject": "subject",
    "worklist": "worklist",
}
