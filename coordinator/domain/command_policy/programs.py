"""What well-known programs do beyond the worktree."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from coordinator.domain.command_policy.shell import Command
from coordinator.domain.command_policy.verdict import Confinement, Verdict, asking, refusing
from coordinator.domain.command_policy.wrappers import after_options
from coordinator.domain.network import Address, Allowlist


def _table(*patterns: str) -> re.Pattern[str]:
    """Matches the start of a program's name and operands."""
    return re.compile(f"({'|'.join(patterns)})(?= |$)")


PUBLISHES = _table(
    r"(npm|pnpm|yarn( npm)?|bun) (publish|unpublish|deprecate|dist-tag)",
    r"(cargo|uv|poetry|hatch|flit|pdm|maturin|deno) (publish|yank)",
    r"twine upload|gem (push|yank)|dotnet nuget push|(docker|podman|helm)( \w+)? push",
    r"(mvnw?|gradlew?)( \S+)* (deploy|publish|release:perform)",
    r"gh (release|pr|issue|repo|gist|secret|workflow) (?!view|list|diff|status|checks|clone)\S+",
)
DEPLOYS = _table(
    r"(terraform|tofu|terragrunt) (apply|destroy|import)|pulumi (up|destroy)",
    r"(kubectl|oc)( \S+)* (apply|create|delete|replace|patch|scale|rollout|drain|exec)",
    r"helm (install|upgrade|uninstall|rollback)|ansible(-playbook)?|vercel|heroku",
    r"(fly|flyctl|netlify|firebase|wrangler|serverless|sls|cdk|sam|kamal) (deploy|destroy)",
    r"(make|just|(npm|pnpm|yarn|bun)( run)?) (deploy|publish)([:_-]\S+)?",
    r"aws|gcloud|gsutil|az|doctl",
)
DOWNLOADS = _table(
    r"(pip[\d.]*|uv pip|pipx) (install|download|wheel|sync|compile|index)|uvx|pipx run",
    r"(uv|poetry|pdm|pipenv) (add|sync|lock|install|update)|uv (tool|python) (install|run)",
    r"(npm|pnpm|yarn|bun) (install|i|ci|add|update|upgrade|audit|outdated|view|info|dlx|create)",
    r"yarn$|cargo (fetch|install|add|update|search)|go (get|install|mod (download|tidy))",
    r"(gem|bundle|composer) (install|update|require|add)",
    r"playwright install|rustup (update|install)",
    r"(apt(-get)?|dnf|yum|apk|brew|conda|(micro)?mamba) (install|add|update|upgrade|create)",
    r"ssh|scp|sftp|ftp|dig|nslookup|gh|glab|kubectl|(terraform|tofu) (init|plan)",
    r"rsync( \S+)* [^/ ]+:\S*",
)
INSTALLS = _table(
    r"pip[\d.]*|pipx|uvx?|poetry|pdm|pipenv|tox|nox|npm|npx|pnpm|yarn|bun|cargo|go|mvnw?|gradlew?"
)
CLIENTS = _table(r"curl|wget|https?|xh|aria2c|nc|ncat|netcat|socat|telnet|ping")
MAY_DOWNLOAD = _table(r"npx|bunx|(npm|pnpm) exec|mvnw?|gradlew?|pre-commit|tox|nox")
ADMINISTERS = _table(
    r"sudo|doas|su|pkexec|shutdown|reboot|halt|poweroff|mkfs\S*|fdisk|parted|wipefs|u?mount \S+",
    r"systemctl|launchctl|crontab|iptables|(docker|podman|docker-compose) \S+",
)
KILLS_BY_NAME = _table(r"pkill|killall|killall5|skill")
FINDS_BY_NAME = ("pgrep", "pidof", "ps", "lsof")

LOOPBACK = re.compile(
    r"(\w+://)?(localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?)(:[\d\0]+)?([/?].*)?"
)
ADDRESS = re.compile(r"\w+://.*|[\w-]+(\.[\w-]+)+(:\d+)?(/.*)?|\0.*", re.S)
FILE_OPTIONS = ("-o", "-O", "--output", "-d", "--data", "-T", "-D", "-c", "-b", "-H", "-w")
NETWORK_CODE = re.compile(
    r"\b(https?://(?!localhost|127\.)|(socket|urllib|requests|httpx)\.|fetch\()"
)
OPTIONS_WITH_VALUE = (
    "-C -w --prefix --cwd --dir --filter --workspace --directory --project -R --repo"
)
KILL_ADVICE = (
    "Keep the id of what you start (`server & pid=$!`), and `kill $pid` in the same command."
)


def judge_program(command: Command, confinement: Confinement) -> Iterator[Verdict]:
    line = _line(command)
    if command.arguments in (("--version",), ("--help",)):
        return
    if KILLS_BY_NAME.match(line) or (command.program == "fuser" and command.has("-k")):
        yield kill_by_name()
    elif command.program == "kill":
        yield from _judge_kill(command, confinement)
    elif ADMINISTERS.match(line) and not PUBLISHES.match(line):
        yield asking(f"`{command.program}` acts on the whole machine.", high_risk=True)
    elif found := PUBLISHES.match(line):
        yield asking(f"`{found[0]}` publishes.", high_risk=True, network=True)
    elif found := DEPLOYS.match(line):
        yield asking(f"`{found[0]}` can change a live system.", high_risk=True, network=True)
    elif found := DOWNLOADS.match(line):
        if not command.has("--offline", "--no-index"):
            yield asking(f"`{found[0]}` uses the network.", network=True)
    elif CLIENTS.match(line):
        if not _reaches_only_what_is_open(command, confinement):
            yield asking(f"`{command.program}` uses the network.", network=True)
    elif not confinement.network and _may_connect(command, line):
        yield asking(f"`{command.program}` may use the network, which is not shut off here.")


def installs(command: Command) -> bool:
    return bool(INSTALLS.match(_line(command)))


def _line(command: Command) -> str:
    rest = Command(("", *after_options(command.arguments, OPTIONS_WITH_VALUE)))
    operands = [word for word in rest.operands if not word.startswith("+")]
    return " ".join([command.program, *operands])


def kill_by_name() -> Verdict:
    return refusing(f"Killing by name can end other people's processes. {KILL_ADVICE}")


def _judge_kill(kill: Command, confinement: Confinement) -> Iterator[Verdict]:
    if "-1" in kill.arguments[1:]:
        yield refusing(f"`kill -1` ends every process. {KILL_ADVICE}")
    elif not confinement.signals and any(word.isdigit() for word in kill.operands):
        yield asking("`kill` can reach any of your processes here.")


def _reaches_only_what_is_open(client: Command, confinement: Confinement) -> bool:
    def is_open(word: str) -> bool:
        on_loopback = confinement.network and LOOPBACK.fullmatch(word)
        return bool(on_loopback) or _is_allowed(word, confinement.allowlist)

    pairs = zip(client.words, client.arguments, strict=False)
    words = [word for before, word in pairs if before not in FILE_OPTIONS]
    addresses = [word for word in words if ADDRESS.fullmatch(word) or LOOPBACK.fullmatch(word)]
    return bool(addresses) and all(map(is_open, addresses))


def _is_allowed(word: str, allowlist: Allowlist) -> bool:
    try:
        url = urlsplit(word if "://" in word else f"http://{word}")
        port = url.port or (443 if url.scheme == "https" else 80)
        return allowlist.allows(Address.parse(str(Address(url.hostname or "", port))))
    except ValueError:
        return False


def _may_connect(command: Command, line: str) -> bool:
    interprets = re.match(r"python|node|ruby|perl|php|deno|bun", command.program)
    code = " ".join([*command.arguments, command.stdin or ""])
    return bool(MAY_DOWNLOAD.match(line) or (interprets and NETWORK_CODE.search(code)))
