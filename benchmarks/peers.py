"""The other agents, installed at fixed versions into a cache, and kept off the network."""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.stage import Stage

MINI, OPENCODE, FIRST_RELEASE = "2.4.6", "1.19.5", "f575c23"
CACHE = user_cache_path("coordinator") / "peers"
GOAL = "Improve the shop"
OPENCODE_OFF = """
    AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS CLAUDE_CODE EXTERNAL_SKILLS
""".split()  # noqa: SIM905


def run_mini(stage: Stage) -> None:
    """On the same LiteLLM as ours."""
    folder = CACHE / f"mini-swe-agent-{MINI}-litellm-{version('litellm')}"
    packages = (f"mini-swe-agent=={MINI}", f"litellm=={version('litellm')}")
    pip = [folder / "bin/pip", "install", "--quiet", *packages]
    _install(folder, [sys.executable, "-m", "venv", folder], pip)
    stage.env |= _offline(stage) | {
        "OPENAI_API_BASE": stage.model.url,
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
    }
    flags = ("--yolo", "--exit-immediately", "--model=openai/scripted", f"--task={GOAL}")
    stage.run(folder / "bin/mini", *flags)


def run_opencode(stage: Stage) -> None:
    folder = CACHE / f"opencode-{OPENCODE}"
    npm = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
    _install(folder, [*npm, f"opencode-ai@{OPENCODE}"])
    builds = folder.glob("node_modules/opencode-*/bin/opencode")
    program = min(builds, key=lambda path: len(str(path)))  # the others are for older processors
    provider = {
        "npm": "@ai-sdk/openai-compatible",  # it is built in
        "options": {"baseURL": stage.model.url, "apiKey": stage.env.pop("OPENAI_API_KEY")},
        "models": {"scripted": {}},
    }
    config = {"provider": {"local": provider}, "model": "local/scripted", "share": "disabled"}
    stage.env |= _offline(stage) | {f"OPENCODE_DISABLE_{name}": "1" for name in OPENCODE_OFF}
    stage.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_PURE": "1"}
    stage.run(program, "run", GOAL)


def first_release() -> Path:
    """Its `coordinator` command, from this repository's history."""
    folder = CACHE / f"coordinator-{FIRST_RELEASE}"
    source = folder / "source"
    _install(
        folder,
        [sys.executable, "-m", "venv", "--clear", folder],
        ["git", "clone", "--quiet", "--no-checkout", Path(__file__).parents[1], source],
        ["git", "-C", source, "checkout", "--quiet", FIRST_RELEASE],
        [folder / "bin/pip", "install", "--quiet", "-c", source / "constraints.txt", source],
    )
    return folder / "bin/coordinator"


def _offline(stage: Stage) -> dict[str, str]:
    """Whatever no switch turns off goes to the scripted endpoint, which refuses it."""
    proxies = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "npm_config_registry")
    direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
    return dict.fromkeys(proxies, stage.model.root) | direct | {"npm_config_offline": "true"}


def _install(folder: Path, *commands: list[str | Path]) -> None:
    if not (done := folder / "installed").exists():
        print(f"Installing {folder}", file=sys.stderr)
        for command in commands:
            subprocess.run(command, check=True, stdout=sys.stderr)
        done.touch()
