"""The agent programs that are known by name, and how to make each ask before it acts."""

import json
import os
import secrets
from shutil import which
from typing import Any

from coordinator.agents.agent import Agent, Stuck
from coordinator.domain.settings import AgentProgram
from coordinator.settings.providers import MODEL_BY_KEY


class Program(AgentProgram):
    name: str
    settings: list[str] = []  # read-only, or it could plant a hook for the person's own next use
    seeds: dict[str, str] = {}  # files that it would fail to make there, with their text
    install: str = "Install it"
    login: str = "Log in to it in a terminal"
    mode: str | None = None  # the session mode in which it asks
    meta: dict[str, Any] = {}  # its own options for a session
    title_is_command: bool = False  # it names a command in no other way


def program_of(agent: Agent) -> Program:
    """The user's entry adds to a preset of the same name, and replaces its command."""
    name = agent.settings.agent or agent.state.model
    entries = agent.services.settings.agents
    preset, own = PRESETS[name]() if name in PRESETS else None, entries.get(name)
    if preset and own:
        added = {
            "state": preset.state + own.state,
            "pass_env": preset.pass_env + own.pass_env,
            "env": preset.env | own.env,
        }
        return preset.model_copy(update={"command": own.command, **added})
    if own:
        return Program(name=name, **own.model_dump())
    if preset:
        return preset
    known = ", ".join(sorted({*PRESETS, *entries}))
    advice = f"Resume with one of {known}, or add [agents.{name}] to your own settings file."
    raise Stuck(agent, f"No agent is called {name!r}. {advice}", by_provider=True)


def _opencode() -> Program:
    searching = "allow" if which("rg") else "deny"  # it would download ripgrep
    permission = {
        "*": "ask",
        **dict.fromkeys(("read", "todowrite", "external_directory"), "allow"),
        **dict.fromkeys(("grep", "glob", "skill"), searching),
        **dict.fromkeys(("task", "question", "plan_enter", "plan_exit"), "deny"),
    }
    config = {
        # An agent's rules come after the user's general ones, which may allow everything.
        "agent": {
            "coordinated": {"mode": "primary", "permission": permission},
            "title": {"disable": True},
        },
        "default_agent": "coordinated",
        "share": "disabled",
        **dict.fromkeys(("autoupdate", "snapshot", "lsp", "formatter"), False),
    }
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "PROJECT_CONFIG")
    settings = f"{_folder('XDG_CONFIG_HOME', '~/.config')}/opencode"
    ignored = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n"
    return Program(
        name="opencode",
        command=["opencode", "acp"],
        state=[
            f"{_folder('XDG_DATA_HOME', '~/.local/share')}/opencode",
            f"{_folder('XDG_STATE_HOME', '~/.local/state')}/opencode",
        ],
        settings=[settings],  # it downloads its plugin kit only where it can write
        seeds={f"{folder}/.gitignore": ignored for folder in (settings, "~/.opencode")},
        pass_env=["OPENCODE_API_KEY", *MODEL_BY_KEY],
        env={
            **{f"OPENCODE_DISABLE_{switch}": "1" for switch in switches},
            "OPENCODE_PURE": "1",  # no plugins
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_SERVER_PASSWORD": secrets.token_hex(),  # it listens on loopback
        },
        install="Run `npm install -g opencode-ai`",
        login="Run `opencode auth login`",
    )


def _claude() -> Program:
    home = _folder("CLAUDE_CONFIG_DIR", "~/.claude")
    asked = ["Bash", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch"]
    options = {
        "settingSources": ["user"],
        "settings": {"permissions": {"ask": asked}},
        # These would take its work out of the worktree, or beyond the end of its turn.
        "disallowedTools": ["EnterWorktree", "EnterPlanMode", "CronCreate", "ScheduleWakeup"],
    }
    return Program(
        name="claude",
        command=["claude-agent-acp"],
        state=[home, "~/.claude.json"],
        settings=[f"{home}/settings.json"],
        pass_env=["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
        env={"DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        install="Run `npm install -g @agentclientprotocol/claude-agent-acp`",
        login="Run `claude` and log in, or set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`",
        mode="default",
        meta={"claudeCode": {"options": options}},
    )


def _codex() -> Program:
    home = _folder("CODEX_HOME", "~/.codex")
    return Program(
        name="codex",
        command=["codex-acp"],
        state=[home],
        settings=[f"{home}/config.toml"],
        pass_env=["CODEX_API_KEY", "OPENAI_API_KEY"],
        env={"CODEX_CONFIG": '{"check_for_update_on_startup": false}', "NO_BROWSER": "1"},
        install="Run `npm install -g @agentclientprotocol/codex-acp`",
        login="Run `codex login`",
        mode="read-only",  # which asks for anything more
    )


def _gemini() -> Program:
    home = f"{_folder('GEMINI_CLI_HOME', '~')}/.gemini"
    return Program(
        name="gemini",
        command=["gemini", "--acp", "--approval-mode", "default"],
        state=[home],
        settings=[f"{home}/settings.json"],
        pass_env=["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        env={"NO_BROWSER": "1"},
        install="Run `npm install -g @google/gemini-cli`",
        login="Run `gemini` and log in",
        title_is_command=True,
    )


def _folder(variable: str, default: str) -> str:
    return os.environ.get(variable) or default


PRESETS = {"opencode": _opencode, "claude": _claude, "codex": _codex, "gemini": _gemini}
