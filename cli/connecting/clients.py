"""Where each client keeps its servers, hooks and skills."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .commands import Target, as_line


@dataclass(frozen=True)
class Files:
    server: Path
    hooks: Path | None = None
    skills: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Client:
    """`in_folder` and `for_user` name its server's file, its hooks' file and its skills' folder.

    A path in `for_user` may begin with the variable that moves the client's files, or with @ for
    the system's folder of application settings.
    """

    name: str
    in_folder: tuple[str, ...]
    for_user: tuple[str, ...]
    next_step: str
    section: str = "mcpServers"
    server_fields: dict[str, Any] = field(default_factory=dict)
    takes_arguments: bool = False

    def files(self, folder: Path | None) -> Files:
        """Those of one folder, or the user's own for every folder."""
        if folder is None:
            return Files(*map(_users_path, self.for_user))
        return Files(*(folder / name for name in self.in_folder))

    def server(self, target: Target, *, memory: bool) -> dict[str, Any]:
        return target.server(memory=memory) | self.server_fields

    def hooks(self, target: Target) -> dict[str, Any]:
        from ...server.hooks.clients import CLIENTS as HOOKED

        if self.name not in HOOKED:
            return {}
        program, *arguments = words = target.hook()
        if self.takes_arguments:
            return HOOKED[self.name].set_up({"command": program, "args": arguments})
        return HOOKED[self.name].set_up({"command": as_line(words)})


def _users_path(pattern: str) -> Path:
    """Such as `CODEX_HOME=.codex/config.toml`: the variable, if set, replaces `~/.codex`."""
    if pattern.startswith("@"):
        import platformdirs

        return Path(platformdirs.user_config_dir(roaming=True), pattern[1:])
    variable, _, path = pattern.rpartition("=")
    if moved := os.environ.get(variable):
        return Path(moved, path.partition("/")[2]).absolute()
    return Path.home() / path


_STDIO: dict[str, Any] = {"type": "stdio"}
CLIENTS = {
    client.name: client
    for client in (
        Client(
            name="claude-code",
            in_folder=(".mcp.json", ".claude/settings.local.json", ".claude/skills"),
            for_user=(
                "CLAUDE_CONFIG_DIR=./.claude.json",
                "CLAUDE_CONFIG_DIR=.claude/settings.json",
                "CLAUDE_CONFIG_DIR=.claude/skills",
            ),
            # Otherwise the first request may go out before the server has started.
            server_fields=_STDIO | {"alwaysLoad": True},
            takes_arguments=True,
            next_step="Start Claude Code, and accept the server if it asks.",
        ),
        Client(
            name="claude-desktop",
            in_folder=(),
            for_user=("@Claude/claude_desktop_config.json",),
            next_step="Quit Claude Desktop and start it again.",
        ),
        Client(
            name="codex",
            in_folder=(".codex/config.toml", ".codex/hooks.json", ".agents/skills"),
            for_user=(
                "CODEX_HOME=.codex/config.toml",
                "CODEX_HOME=.codex/hooks.json",
                ".agents/skills",
            ),
            section="mcp_servers",
            # Codex gives an optional server about a second, and then starts without its tools.
            server_fields={"required": True, "startup_timeout_sec": 30},
            next_step="Start Codex, trust the folder, and trust the hooks in /hooks.",
        ),
        Client(
            name="cursor",
            in_folder=(".cursor/mcp.json", ".cursor/hooks.json", ".cursor/skills"),
            for_user=(".cursor/mcp.json", ".cursor/hooks.json", ".cursor/skills"),
            server_fields=_STDIO,
            next_step="Restart Cursor, and see that the server is switched on in its settings.",
        ),
        Client(
            name="gemini",
            in_folder=(".gemini/settings.json", ".gemini/settings.json", ".gemini/skills"),
            for_user=(
                "GEMINI_CLI_HOME=./.gemini/settings.json",
                "GEMINI_CLI_HOME=./.gemini/settings.json",
                "GEMINI_CLI_HOME=./.gemini/skills",
            ),
            next_step="Start Gemini CLI, and trust the folder.",
        ),
        Client(
            name="vscode",
            in_folder=(".vscode/mcp.json", ".github/hooks/tallybook.json", ".github/skills"),
            for_user=("@Code/User/mcp.json", ".copilot/hooks/tallybook.json", ".copilot/skills"),
            section="servers",
            server_fields=_STDIO,
            next_step="Open the chat in VS Code, and trust the server when it asks.",
        ),
    )
}
