"""The operating system's own files, and the secrets that may lie among what is shown."""

import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coordinator.sandbox.paths import is_within, named_by, real

LINUX = """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /sys /nix/store /nix/var/nix/profiles /gnu/store
    /etc/resolv.conf /run/current-system /run/opengl-driver /var/cache/fontconfig /var/lib/gems
    /var/lib/ca-certificates /var/lib/texmf /var/lib/dpkg/status /var/lib/dpkg/info
""".split()  # noqa: SIM905
MACOS = """
    /usr /bin /sbin /etc /System /Library/Apple /Library/Developer /Library/Frameworks /Library/Java
    /Library/Fonts /Library/Perl /Library/Python /Library/Ruby /Library/Preferences
    /Library/Filesystems/NetFSPlugins /Applications /opt/homebrew /opt/local /opt/X11 /nix/store
    /var/db/timezone /var/db/dyld /var/db/mds /var/db/xcode_select_link /var/select
    /var/run/resolv.conf
""".split()  # noqa: SIM905
# Among the system's files, but the data of people and services.
NOT_THE_SYSTEMS = """
    /etc/environment /etc/environment.d /etc/profile.d /etc/apt/auth.conf.d /etc/systemd
    /usr/local/src /usr/local/var /opt/homebrew/var /System/Volumes/Data
""".split()  # noqa: SIM905
GIT_SETTINGS = ("/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig")
PLAIN_GIT_LINE = re.compile(
    r"""\s*( \[\w+(\ "(lfs|https://[\w.-]+)")?\] | helper\s*=\s*[\w.-]+
        | (clean|smudge|process|required|directory|defaultbranch|autocrlf)\s*=[\w\ %*/.-]* )?\s*""",
    re.VERBOSE | re.IGNORECASE,
)

# A second net: these stay hidden even inside a folder that is shown.
CREDENTIALS = """
    .ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .git-credential-cache
    .pypirc .pgpass .my.cnf .s3cfg .boto .vault-token .password-store .pki .Xauthority .env
    .cargo/credentials .cargo/credentials.toml .gem/credentials .local/share/gem/credentials
    .composer/auth.json .terraform.d .cache/huggingface/token .cache/huggingface/stored_tokens
    .claude .claude.json .codex .gemini .local/share/keyrings .local/share/opencode
    .local/share/uv/credentials .config/gh .config/glab-cli .config/gcloud .config/git/credentials
    .rye/credentials .rbenv/vars .dotnet/corefx/cryptography Library/Keychains
""".split()  # noqa: SIM905
CREDENTIAL_VARIABLES = """
    AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
    KUBECONFIG GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG NETRC CLAUDE_CONFIG_DIR CODEX_HOME
    SSH_AUTH_SOCK XAUTHORITY
""".split()  # noqa: SIM905


def system_folders() -> list[Path]:
    return list(map(Path, MACOS if sys.platform == "darwin" else LINUX))


def system_secrets() -> list[Path]:
    """In /etc, whatever is not for everyone: root, or a group, could otherwise read it."""
    named = map(Path, [*NOT_THE_SYSTEMS, *GIT_SETTINGS])
    return real([*named, *_restricted("/etc"), *_restricted("/usr/local/etc")])


def is_plain_for_git(settings: Path) -> bool:
    with suppress(OSError, ValueError):
        return all(map(PLAIN_GIT_LINE.fullmatch, settings.read_text().splitlines()))
    return False


def credentials() -> list[Path]:
    return real([*(Path.home() / name for name in CREDENTIALS), *named_by(CREDENTIAL_VARIABLES)])


def mixed_folders() -> list[Path]:
    """Those that hold a little of everything. No tool or library is a reason to show one whole."""
    names = ("", ".local", ".local/share", ".config", ".cache", "Library", "Desktop", "Documents")
    shared = ("/tmp", "/var/tmp", "/run", "/opt", "/mnt", "/media", "/srv", tempfile.gettempdir())
    return real([*(Path.home() / name for name in (*names, "Downloads")), *map(Path, shared)])


def holds_any(folder: Path, paths: list[Path]) -> bool:
    return any(is_within(path, folder) for path in paths)


def _restricted(folder: str) -> Iterator[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            if not entry.stat().st_mode & stat.S_IROTH:
                yield Path(entry)
            elif entry.is_dir():
                yield from _restricted(entry.path)
