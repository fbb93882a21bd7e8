"""The user's package index settings. Their passwords are for installs that the user has allowed."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from coordinator.domain.index_settings import (
    indexes_in,
    passwords_in,
    paths_in,
    proxy_in,
    without_passwords,
    without_private_notes,
)
from coordinator.domain.network import Address
from coordinator.sandbox.machine import home
from coordinator.sandbox.paths import named_by
from coordinator.workspace import programs

IN_HOME = (
    *(".config/pip/pip.conf", ".pip/pip.conf", "Library/Application Support/pip/pip.conf"),
    *(".config/uv/uv.toml", ".config/pypoetry/config.toml", ".config/pypoetry/auth.toml"),
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".bunfig.toml"),
    *(".m2/settings.xml", ".gradle/gradle.properties", ".gradle/init.d/*"),
    *(".cargo/config", ".cargo/config.toml", ".config/go/env", ".condarc", ".gemrc"),
    *(".bundle/config", ".config/mise/config.toml"),
)
OF_THE_SYSTEM = """
    /etc/pip.conf /etc/xdg/pip/pip.conf /etc/uv/uv.toml /etc/npmrc
    /etc/maven/settings.xml /etc/gemrc
""".split()  # noqa: SIM905
OF_AN_INSTALLATION = ("pip.conf", "etc/npmrc", ".condarc")
NAMED_BY = ("PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NPM_CONFIG_GLOBALCONFIG", "BUNDLE_USER_CONFIG")
VARIABLES = re.compile(
    r"""(PIP|UV)_(EXTRA_|DEFAULT_)?INDEX(_\w+)? | (PIP|UV)_FIND_LINKS | POETRY_HTTP_BASIC_\w+
    | NPM_CONFIG_(.*REGISTRY|.*_AUTH\w*) | YARN_(NPM_)?(REGISTRY|AUTH)\w* | COREPACK_NPM_\w+
    | GOPROXY | CARGO_REGISTRIES_\w+ | BUNDLE_(?!BUILD__|LOCAL__)\w+__\w+""",
    re.VERBOSE | re.IGNORECASE,
)
# The tables in which mise and cargo keep variables and scripts.
VARIABLES_IN_TOML = re.compile(
    r"^\[+(env|vars|tasks|hooks)\b.*?(?=^\[|\Z)|^(env|vars)[ .=][^\n]*", re.MULTILINE | re.DOTALL
)


class SettingsFile(NamedTuple):
    path: Path
    place: PurePath | None  # in a home folder
    text: str

    @property
    def cleaned(self) -> str:
        text = without_private_notes(self.place.name, self.text) if self.place else self.text
        return without_passwords(VARIABLES_IN_TOML.sub("", text))


def files() -> list[SettingsFile]:
    own = [(path, place) for name in IN_HOME for place, path in home.in_users_home(name)]
    prefixes = (Path(folder).parent for folder in programs.search_paths()["PATH"].split(":"))
    installed = (prefix / name for prefix in prefixes for name in OF_AN_INSTALLATION)
    elsewhere = dict.fromkeys([*map(Path, OF_THE_SYSTEM), *installed, *named_by(NAMED_BY)])
    others = [(path, None) for path in elsewhere]
    found = []
    for path, place in (*own, *others):
        with suppress(OSError):
            if path.is_file():
                found.append(SettingsFile(path, place, path.read_text("utf-8-sig", "replace")))
    return found


def variables(*, passwords: bool) -> dict[str, str]:
    found = {name: value for name, value in os.environ.items() if VARIABLES.fullmatch(name)}
    if passwords:
        return found
    return {name: without_passwords(value) for name, value in found.items() if "://" in value}


def secrets() -> Iterator[str]:
    """What to mask, should an installer print it."""
    return (password for text in _texts() for password in passwords_in(text))


def addresses() -> list[Address]:
    return list(dict.fromkeys(address for text in _texts() for address in indexes_in(text)))


def proxy() -> str | None:
    return next(filter(None, (proxy_in(file.text) for file in files())), None)


def on_disk() -> list[Path]:
    """An index's pages link to files beside it, so its `simple` folder is not enough."""
    paths = (Path(path) for text in _texts() for path in paths_in(text))
    return [path.parent if path.name == "simple" else path for path in paths]


def _texts() -> list[str]:
    assignments = map("=".join, variables(passwords=True).items())
    return [*(file.text for file in files()), *assignments]
