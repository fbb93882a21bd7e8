"""The agent programs that are known by name, and how to make each ask before it acts."""

import json
import os
import secrets
from pathlib import Path
from shutil import which
from typing import Any

from coordinator.agents.agent import Agent, Stuck
from coordinator.domain.settings import AgentProgram
from coordinator.settings.providers import MODEL_BY_KEY, default_model

PROVIDERS = {"claude": "anthropic", "codex": "openai", "gemini": "gemini"}
TITLE = "Work for coordinator"
GEMINI_POLICY = Path(__file__).with_name("gemini-policy.toml")


class Program(AgentProgram):
    name: str
    settings: list[str] = []  # read-only, or it could plant a hook for the person's own next use
    seeds: dict[str, str] = {}  # files that it would fail to make there, with their text
    install: str = "Install it"
    login: str = "Log in to it in a terminal"
    mode: str | None = None  # the session mode in which it asks
    title: str | None = None  # of a session, or a model writes one, and Codex gives that a shell
    meta: dict[str, Any] = {}  # its own options for a session
    title_is_command: bool = False  # it names a command in no other way
    arguments: list[str] = []  # which follow whatever `command` the person gives
    auth: dict[str, str] = {}  # the way to `authenticate`, by the variable that holds its key
    kept_apart: bool = False  # it starts in an empty folder, and reaches the worktree only by us
    forgets: bool = False  # a turn that is stopped drops out of its history, and is not counted
    billed_by: list[str] | None = None  # without one of these variables, a subscription pays

    @property
    def is_billed(self) -> bool:
        if self.billed is not None:
            return self.billed
        return self.billed_by is None or any(map((os.environ | self.env).get, self.billed_by))


def programs_of(agent: Agent) -> list[Program]:
    """The role's agent, and its fallback if it has one."""
    names = [agent.settings.agent or agent.state.model, agent.settings.fallback_agent]
    return [_program(agent, name) for name in dict.fromkeys(filter(None, names))]


def _program(agent: Agent, name: str) -> Program:
    """The user's entry adds to a preset of the same name, and replaces its command."""
    entries, chosen = agent.services.settings.agents, agent.settings
    own = entries.get(name)
    if name not in PRESETS:
        if own and own.command:
            return Program(name=name, **own.model_dump())
        known = ", ".join(sorted({*PRESETS, *(key for key in entries if entries[key].command)}))
        advice = f"Resume with one of {known}, or add [agents.{name}] to your own settings file."
        raise Stuck(agent, f"No agent is called {name!r}. {advice}", by_provider=True)
    preset = PRESETS[name](_own_model(agent, name), chosen.effort)
    if not own:
        return preset
    added = {
        "command": own.command or preset.command,
        "state": preset.state + own.state,
        "pass_env": preset.pass_env + own.pass_env,
        "env": preset.env | own.env,
        "hosts": own.hosts,
        "billed": own.billed,
        "mcp": preset.mcp or own.mcp,
    }
    return preset.model_copy(update=added)


def _own_model(agent: Agent, name: str) -> str | None:
    """A model that the person chose, unless it is meant for another agent or for other roles."""
    shared, model = agent.services.settings, agent.settings.model
    if not model or (not shared.agent and model == default_model(os.environ)):
        return None
    provider, _, bare = model.rpartition("/")
    if provider:
        return bare if provider == PROVIDERS.get(name) else None
    named_with = (model == shared.model and shared.agent) or agent.settings.agent
    return model if name == named_with else None


def _opencode(model: str | None = None, effort: str | None = None) -> Program:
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


def _claude(model: str | None = None, effort: str | None = None) -> Program:
    home = _folder("CLAUDE_CONFIG_DIR", "~/.claude")
    options = {
        "settingSources": ["user"],
        "tools": [],  # none of its own
        "allowedTools": ["mcp__coordinator"],
        "strictMcpConfig": True,
        "title": TITLE,
        "promptSuggestions": False,  # each would cost a model call
        **_given(model=model, effort=effort),
    }
    return Program(
        mcp=True,
        billed_by=[
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_VERTEX",
        ],
        name="claude",
        command=["claude-agent-acp"],
        state=[home, "~/.claude.json"],
        settings=[f"{home}/settings.json"],
        pass_env=["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
        env={
            "ENABLE_TOOL_SEARCH": "false",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        install="Run `npm install -g @agentclientprotocol/claude-agent-acp`",
        login="Run `claude` and log in, or set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`",
        mode="default",
        meta={"claudeCode": {"options": options}},
    )


def _codex(model: str | None = None, effort: str | None = None) -> Program:
    home = _folder("CODEX_HOME", "~/.codex")
    config = {
        "check_for_update_on_startup": False,
        "features": dict.fromkeys(
            ("shell_tool", "unified_exec", "view_image", "multi_agent"), False
        ),
        "web_search": "disabled",
        **_given(model=model, model_reasoning_effort=effort),
    }
    return Program(
        mcp=True,
        auth=dict.fromkeys(("CODEX_API_KEY", "OPENAI_API_KEY"), "api-key"),
        name="codex",
        command=["codex-acp"],
        state=[home],
        settings=[f"{home}/config.toml"],
        pass_env=["CODEX_API_KEY", "OPENAI_API_KEY"],
        env={"CODEX_CONFIG": json.dumps(config), "NO_BROWSER": "1"},
        install="Run `npm install -g @agentclientprotocol/codex-acp`",
        login="Run `codex login`",
        mode="read-only",  # which asks for anything more
        title=TITLE,
    )


def _gemini(model: str | None = None, effort: str | None = None) -> Program:
    home = f"{_folder('GEMINI_CLI_HOME', '~')}/.gemini"
    return Program(
        name="gemini",
        command=["gemini", "--acp", "--approval-mode", "default"],
        arguments=["--policy", str(GEMINI_POLICY), *(["--model", model] if model else [])],
        mcp=True,
        auth={"GEMINI_API_KEY": "gemini-api-key"},
        state=[home],
        settings=[f"{home}/settings.json", str(GEMINI_POLICY)],
        pass_env=["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        # It takes MCP servers only in a folder that it trusts, and then runs that folder's hooks.
        kept_apart=True,
        forgets=True,
        env={"NO_BROWSER": "1", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        install="Run `npm install -g @google/gemini-cli`",
        login="Run `gemini` and log in",
        title_is_command=True,
    )


def _given(**options: str | None) -> dict[str, str]:
    return {name: value for name, value in options.items() if value}


def _folder(variable: str, default: str) -> str:
    return os.environ.get(variable) or default


PRESETS = {"opencode": _opencode, "claude": _claude, "codex": _codex, "gemini": _gemini}
