"""The package cache of one repository's worktrees. Only a command with the network fills it."""

import os
from pathlib import Path, PurePath

from coordinator.sandbox.paths import named_by
from coordinator.sandbox.spec import SandboxSpec

# Variable: its folder in the cache, and what is there once the tool has downloaded something.
BUILT_FROM = {
    "CARGO_HOME": ("cargo", "*/CACHEDIR.TAG"),
    "GOMODCACHE": ("go", "cache"),
    "npm_config_cache": ("npm", "_cacache"),
    "COREPACK_HOME": ("corepack", "v1"),
}
# These tools need to write to a cache in order to read it, and copy out of it when they install.
INSTALLED_FROM = {
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "POETRY_CACHE_DIR": "poetry",
    "YARN_CACHE_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
}
IN_THE_WORKTREE = {
    "UV_LINK_MODE": "copy",  # a hard link would let an edit in .venv change the cache
    "YARN_ENABLE_GLOBAL_CACHE": "false",
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
}
OFFLINE = {
    "PIP_RETRIES": "0",
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",  # `uv run` would reinstall a project that was copied from another worktree
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "npm_config_offline": "true",
}
REGISTRY_FILES = """
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO
    CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE PIP_CERT PIP_CONSTRAINT UV_CONSTRAINT
""".split()  # noqa: SIM905


def copy_caches(command: str) -> str:
    """What to put before an install with no network, so that it finds what was downloaded."""
    return "".join(
        f'(mkdir -p "${name}" && cp -Rp "$PACKAGE_DOWNLOADS/{tool}/." "${name}") 2>/dev/null; '
        for name, tool in INSTALLED_FROM.items()
        if tool != "pip" and tool in command.split()  # pip cannot install from its cache alone
    )


class PackageCache:
    def __init__(self, root: Path) -> None:
        self.downloads = root / "downloads"
        self.settings = named_by(REGISTRY_FILES)
        for folder in ("cargo", "maven", "wheels"):
            (self.downloads / folder).mkdir(parents=True, exist_ok=True)

    def variables(self, spec: SandboxSpec) -> dict[str, str]:
        private = spec.scratch.resolve() / ("cache" if spec.writable else "reader-cache")
        folders = {
            "PACKAGE_DOWNLOADS": self.downloads,
            "YARN_GLOBAL_FOLDER": self.downloads / "yarn-global",
            "GOCACHE": private / "go-build",
            "npm_config_logs_dir": private / "npm",
            "npm_config_userconfig": spec.home / ".npmrc",
        }
        for name, folder in INSTALLED_FROM.items():
            folders[name] = (self.downloads if spec.network else private) / folder
        for name, (folder, sign) in BUILT_FROM.items():
            if spec.network or any((self.downloads / folder).glob(sign)):  # else the user's own
                folders[name] = self.downloads / folder
        if (spec.worktree / ".yarnrc.yml").exists():  # Yarn 2+ runs packages from its own cache
            del folders["YARN_CACHE_FOLDER"]
        variables = {name: str(folder) for name, folder in folders.items()} | IN_THE_WORKTREE
        variables |= self._for_pnpm(spec.worktree)
        if spec.network:
            return variables
        wheels = [
            *os.environ.get("PIP_FIND_LINKS", "").split(),
            (self.downloads / "wheels").as_uri(),
        ]
        return variables | OFFLINE | {"PIP_FIND_LINKS": " ".join(wheels)}

    def in_home(self, spec: SandboxSpec) -> dict[PurePath, Path]:
        """Caches that no variable can move, by their place in the home folder."""
        place, shared = PurePath(".m2/repository"), self.downloads / "maven"
        if spec.network or any(shared.iterdir()):
            return {place: shared}
        return {place: own} if (own := Path.home() / place).is_dir() else {}

    def _for_pnpm(self, worktree: Path) -> dict[str, str]:
        """Before version 11, pnpm reads npm's variables. npm warns of them at every start."""
        store = str(self.downloads / "pnpm")
        settings = {"store_dir": store, "package_import_method": "clone-or-copy"}  # never links
        tools = ("pnpm", "npm") if _uses_pnpm(worktree) else ("pnpm",)
        return {f"{tool}_config_{key}": value for tool in tools for key, value in settings.items()}


def _uses_pnpm(worktree: Path) -> bool:
    signs = ("pnpm-*.yaml", "*/pnpm-lock.yaml", "*/*/pnpm-lock.yaml")
    if any(any(worktree.glob(sign)) for sign in signs):
        return True
    manifest = worktree / "package.json"
    is_plain = manifest.is_file() and not manifest.is_symlink()
    return is_plain and b'"pnpm@' in manifest.read_bytes()
