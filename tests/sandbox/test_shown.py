"""Commands see the user's toolchains, libraries and history, and nothing that lies beside them."""

import os
import subprocess
import venv

import pytest

from coordinator.domain.network import Allowlist
from coordinator.sandbox.machine import system
from coordinator.sandbox.machine.private import cleaned_in
from coordinator.sandbox.paths import access_to
from coordinator.sandbox.what_commands_see import Host
from tests.support.sandboxes import GUARDED, write

guarded = pytest.mark.parametrize("backend", GUARDED)


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def track(machine, *paths):
    commit = "git -c user.name=Test -c user.email=test@example.invalid commit -qm One"
    command = f"git init -q && git add -f {' '.join(paths)} && {commit}"
    subprocess.run(command, shell=True, check=True, cwd=machine.checkout)


def sibling(machine):
    for name in (".env", "deploy/prod.env", ".git/config"):
        write(machine.home / "money" / name, "private\n")
    return write(machine.home / "money/money/deep/rates.py", "print('rates')")


@guarded
async def test_programs_work_through_links_and_their_neighbours_stay_hidden(
    machine, backend, monkeypatch
):
    home = machine.home
    write(home / "apps/tool-1/go.env", "tool\n")
    script(home / "apps/tool-1/bin/tool", f"cat {home}/apps/current/go.env")
    link(home / "apps/current", "tool-1")
    link(home / "bin/tool", home / "apps/current/bin/tool")
    script(home / "dotfiles/bin/mine", "echo mine")
    script(home / "billing/bin/rails", "echo rails")
    (home / "billing/lib").mkdir()
    private = ["notes", "dotfiles/zshrc", "apps/other", "billing/.git/config", "billing/master.key"]
    private.append("apps/tool-1/.env")
    for name in private:
        write(home / name, "private\n")
    folders = [home, home / "bin", home / "dotfiles/bin", home / "billing/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    outcome = await machine.run(backend, f"tool; mine; rails; cd {home}; cat {' '.join(private)}")

    assert outcome.output.startswith("tool\nmine\nrails\n") and "private" not in outcome.output


@guarded
@pytest.mark.parametrize("by", ["PYTHONPATH", "pth"])
async def test_a_sibling_library_is_shown_without_its_secrets(machine, backend, by, monkeypatch):
    library = sibling(machine).parents[2]
    venv.create(machine.checkout / ".venv", symlinks=True)
    if by == "pth":
        write(next(machine.checkout.glob(".venv/lib/*/site-packages")) / "m.pth", f"{library}\n")
    else:
        monkeypatch.setenv(by, str(library))
    command = f"python -c 'import money.deep.rates'; grep -r private {library}"
    outcome = await machine.run(backend, command)

    assert outcome.output.startswith("rates\n") and "private" not in outcome.output


@guarded
async def test_what_a_repository_tracks_neither_runs_nor_opens_a_path(
    machine, backend, monkeypatch
):
    checkout, mark = machine.checkout, machine.home / "ran"
    secret = write(machine.home / "diary/lib/today.py", "private\n")
    script(checkout / "venv/bin/python", f"touch {mark}")
    write(checkout / "venv/lib/python3.11/site-packages/a.pth", f"{secret.parent}\n")
    write(checkout / "sitecustomize.py", f"open({str(mark)!r}, 'w')")
    for name in ("src", "bin/tool", ".venv"):
        link(checkout / name, secret if name == "bin/tool" else secret.parent)
    track(machine, ".")
    monkeypatch.setenv("PYTHONPATH", f"{checkout}:{checkout}/src")
    monkeypatch.setenv("PATH", f"{checkout}/venv/bin:{checkout}/bin:{os.environ['PATH']}")
    outcome = await machine.run(backend, f"cat {secret}")

    assert "private" not in outcome.output and not mark.exists()


@guarded
async def test_git_gives_the_history_and_no_credential(machine, backend, monkeypatch):
    monkeypatch.delenv("GIT_CONFIG_GLOBAL")
    write(machine.checkout / "file", "old\n")
    track(machine, "file")
    git_dir = machine.checkout / ".git"
    settings = f"""
        git worktree add -q --detach {machine.state}/other && git worktree add -q {machine.worktree}
        git remote add origin https://me:private@git.invalid/shop.git && git tag v1 && git pack-refs
        git remote add a https://me:private/+@git.invalid/a && git remote add b 'ext::ssh private'
        git remote add c https://git.invalid/c#private && git remote add d git.invalid:d#private
        git config http.https://git.invalid/.extraheader 'AUTHORIZATION: basic private'
        git config url.https://private@git.invalid/.insteadOf git@git.invalid:
    """
    subprocess.run(["sh", "-ec", settings], check=True, cwd=machine.checkout)
    write(machine.home / ".gitconfig", "[github]\ntoken = private\n[user]\nname = Me\n")
    for name in ("FETCH_HEAD", "logs/HEAD", "modules/sub/config", "hooks/pre-push"):
        write(git_dir / name, "private\n")
    works = "git describe --tags && git remote get-url origin && git config user.name"
    more = f"git log --all --format=%s && cd / && git -C {machine.worktree} status -s"
    looks = f"git config -l; grep -rs private {git_dir} ~/.gitconfig {machine.home}"
    outcome = await machine.run(backend, f"({works} && {more}); {looks}", readable=(git_dir,))

    assert outcome.output.startswith("v1\nhttps://git.invalid/shop.git\nMe\nOne\nuser.name")
    assert "private" not in outcome.output


@guarded
async def test_show_opens_a_path_under_both_its_names(machine, backend):
    data = write(machine.home / "data/rows", "rows\n")
    journal = write(machine.state / "journal", "private\n")
    shown = Allowlist.of([], paths=["~/data", str(journal)])
    sandbox = machine.open(backend, allowlist=lambda: shown)
    command = f"cat {data} ~/data/rows {journal}; echo > {data}"
    outcome = await sandbox.run(command, machine.spec(), timeout=60)

    assert outcome.output.startswith("rows\nrows\ncat:") and data.read_text() == "rows\n"


@guarded
async def test_a_failing_command_names_the_hidden_paths_that_could_be_shown(machine, backend):
    home = machine.home
    wanted = [write(machine.root / "disk/my rows"), write(home / "data/rows")]
    never = [write(home / ".ssh/id"), write(home / "shop/.env"), write(machine.state / "journal")]
    link(machine.checkout / "data", wanted[1])
    track(machine, "data")
    others = " ".join(map(str, [*never, home, home / "absent", machine.checkout / "data"]))
    command = f"cat '{wanted[0]}' ~/data/rows {others}"

    outcome = await machine.run(backend, command)
    assert set(map(str, outcome.blocked)) == set(map(str, wanted))
    assert f'show = ["{wanted[1]}"]' in outcome.output
    assert not (await machine.run(backend, f"{command}; true")).blocked


async def test_only_variables_of_toolchains_or_the_repository_are_inherited(machine, monkeypatch):
    kept = {"RUSTFLAGS": "-g", "SHOP_MODE": "test", "SHOP_DB": "postgres://me@db/shop"}
    kept |= {"BUNDLE_BUILD__PG": "--with-pg", "JAVA_OPTS": "-XX:MaxMetaspaceSize=512m"}
    kept |= {"GODEBUG": "asyncpreemptoff=1"}
    dropped = {
        "UNNAMED": "plain",
        "NODE_LOGIN": "correct-horse",
        "GOTIFY": "sesame",
        "SHOP_STORE": "AccountName=shop;AccountKey=made-up;",
        "SHOP_SIGNER": "9c1e7ab4d2f8a6b3c5e1",
        "MAVEN_OPTS": "-Dhttp.proxyPassword=made-up",
        "BUNDLE_GEMS__SHOP__INVALID": "me:made-up",
        "CONDA_CHANNELS": "https://conda.invalid/t/made-up-token/shop",
        "NIX_CONFIG": "access-tokens = git.invalid=made-up",
        "NODE_LICENCE": "9c1e7ab4d2f8a6b3c5e1",
        "SHOP_HEROKU": "9c1e7ab4-d2f8-a6b3-c5e1-7ab4d2f8a6b3",
        "SHOP_MYSQL": "me:made-up@tcp(db)/shop",
        "SHOP_DBPASS": "made-up",
        "SHOP_DB_PW": "made-up",
        "SHOP_SIGNINGKEY": "made-up",
    }
    for name, value in (kept | dropped).items():
        monkeypatch.setenv(name, value)
    write(machine.checkout / "settings.py", " ".join(n for n in kept | dropped if "SHOP" in n))
    track(machine, "settings.py")
    names = set((await machine.run("none", "compgen -e")).output.split())

    assert names & (kept | dropped).keys() == kept.keys()


async def test_a_property_among_javas_options_passes_only_if_it_is_plain(machine, monkeypatch):
    monkeypatch.setenv("MAVEN_OPTS", "-Xmx1g -Dshop.db=sesame -Dfile.encoding=UTF-8 -Dfast=true")

    output = (await machine.run("none", "echo $MAVEN_OPTS")).output
    assert output == "-Xmx1g -Dfile.encoding=UTF-8 -Dfast=true\n"


async def test_an_indexs_address_loses_even_a_short_login(machine, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://made-up@index.invalid/")

    assert (await machine.run("none", "echo $PIP_INDEX_URL")).output == "https://index.invalid/\n"


@pytest.mark.parametrize("by", ["PYTHONPATH", "site-packages", "npm link", "a link", "show"])
def test_the_fingerprint_follows_a_file_deep_in_a_library(machine, by, monkeypatch):
    file = sibling(machine)
    library = file.parents[2]
    if by == "PYTHONPATH":
        monkeypatch.setenv(by, str(library))
    elif by == "site-packages":
        venv.create(machine.checkout / ".venv", symlinks=True)
        file = write(next(machine.checkout.glob(".venv/lib/*/site-packages")) / "a/b/c.py", "one")
    elif by == "a link":
        write(library / "package.json", "{}")
        link(machine.checkout / "node_modules/money", library)
    elif by == "npm link":
        write(library / "package.json", "{}")
        link(machine.home / "node/lib/node_modules/@shop/money", library)
        monkeypatch.setenv("PATH", str(script(machine.home / "node/bin/node", "").parent))
    shown = Allowlist.of([], paths=[str(library)] if by == "show" else [])
    sandbox = machine.open("none", allowlist=lambda: shown)
    before = sandbox.fingerprint()
    write(file.parent / "__pycache__/rates.pyc")
    assert machine.open("none", allowlist=lambda: shown).fingerprint() == before

    file.write_text(file.read_text().upper())
    assert sandbox.fingerprint() != before


def in_sight(machine, files, paths=()):
    """Those of the files that a command could read."""
    host = Host(machine.checkout, [machine.state], machine.state / "packages", "", (), "", True)
    view = host.view(machine.spec(), [], Allowlist.of([], paths=paths))
    return [file for file in files if access_to(file, view) == "read"]


@pytest.mark.parametrize(
    ("variable", "entry"),
    [("PATH", "code/shop"), ("PATH", "code/shop/api/bin"), ("PYTHONPATH", "code")],
)
def test_a_project_on_a_search_path_keeps_its_keys(machine, variable, entry, monkeypatch):
    api = machine.home / "code/shop/api"
    names = (".env.local", "config/master.key", "a/b/prod.env", ".npmrc", "../.git/config")
    private = [write(api / name).resolve() for name in names]
    private.append(write(api / "tls.pem", f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n"))
    needed = [write(api / name) for name in ("bin/run", "lib/a.rb", "lib/cacert.pem")]
    monkeypatch.setenv(variable, str(machine.home / entry), prepend=os.pathsep)

    assert in_sight(machine, [*needed, *private]) == needed


def test_a_toolchain_is_shown_without_the_secrets_that_people_keep_in_it(machine, monkeypatch):
    names = """
        .rye/credentials .rbenv/vars .virtualenvs/shop/bin/postactivate .pyenv/versions/3/pip.conf
        .nvm/versions/node/v20/etc/npmrc conda/envs/shop/conda-meta/state
        conda/envs/shop/etc/conda/activate.d/env_vars.sh bin/.env.production
    """
    private = [write(machine.home / name) for name in names.split()]
    names = "conda/lib/a.so jars/a.jar .composer/vendor/autoload.php"
    needed = [write(machine.home / name) for name in names.split()]
    for name in ("conda/bin", "bin", ".composer/vendor/bin"):
        monkeypatch.setenv("PATH", str(write(machine.home / name / "a").parent), prepend=os.pathsep)
    monkeypatch.setenv("CLASSPATH", f"{machine.home}/jars/*")

    assert in_sight(machine, [*needed, *private]) == needed


async def test_what_people_add_to_an_environment_stays_hidden(machine, monkeypatch):
    own, conda = machine.checkout / ".venv", machine.home / "conda"
    venv.create(own)
    assert list(cleaned_in(own)) == []
    with (own / "bin/activate").open("a") as file:
        file.write("export A=private B='private$X'\n# export C=\"private 2\"\nexport DEBUG=1\n")
    files = {
        own / "bin/activate.fish": "set -gx A private",
        own / "src/lib/.git/config": "private",
        conda / "lib/empty": "",
        conda / "etc/conda/activate.d/keys.sh": "export A=private",
        conda / "conda-meta/history": "# cmd: conda create -c https://c.invalid/t/private1/me x",
        machine.home / ".virtualenvs/postactivate": "private",
        machine.home / ".cargo/git/db/lib/FETCH_HEAD": "private",
        machine.home / "go/pkg/mod/cache/vcs/1/config": "private",
        machine.home / ".config/mise/config.toml": 'env.A = "private"\n[tasks.a]\nrun = "private"',
        machine.checkout / "node_modules/.cache/bundle": "private",
    }
    for file, text in files.items():
        write(file, text)
    for tool in (conda / "bin/tool", machine.checkout / "node_modules/.bin/tool"):
        monkeypatch.setenv("PATH", str(write(tool).parent), prepend=":")
    monkeypatch.setenv("MAVEN_ARGS", "-Dstripe=private")
    monkeypatch.setenv("PYTEST_ADDOPTS", "--api-key private")
    looks = f"env | grep private; grep -rs private {machine.home} {machine.checkout}"
    outcome = await machine.run("bubblewrap", f"{looks}; . {own}/bin/activate && echo $DEBUG")

    assert outcome.output == "1\n"


def test_an_env_file_in_a_shown_folder_must_be_named_too(machine):
    files = [write(machine.home / "lib" / name) for name in ("a.rs", "test.env", "api/.env")]

    assert in_sight(machine, files, ["~/lib", "~/lib/test.env"]) == files[:2]


@pytest.mark.parametrize("variable", ["PIP_CONSTRAINT", "PIP_CONFIG_FILE"])
def test_an_installers_file_is_not_reached_by_a_repositorys_link(machine, variable, monkeypatch):
    link(machine.checkout / "pip.txt", diary := write(machine.home / "diary"))
    track(machine, "pip.txt")
    monkeypatch.setenv(variable, str(machine.checkout / "pip.txt"))

    assert not in_sight(machine, [diary])


async def test_a_relative_import_path_starts_at_the_worktree(machine, monkeypatch):
    write(machine.worktree / "src/shop.py")
    write(machine.worktree / "lib/money.py", "print('money')")
    monkeypatch.setenv("PYTHONPATH", "lib")

    assert (await machine.run("none", "python -c 'import shop, money'")).output == "money\n"


async def test_git_finds_the_systems_settings_empty_and_not_unreadable(machine, monkeypatch):
    """setuptools-scm and pre-commit drop every GIT_ variable before they start it."""
    settings = write(machine.root / "etc/gitconfig", "[github]\ntoken = private\n")
    monkeypatch.setattr(system, "LINUX", [*system.LINUX, str(settings.parent)])
    monkeypatch.setattr(system, "GIT_SETTINGS", [str(settings)])
    command = f"env -u GIT_CONFIG_NOSYSTEM GIT_CONFIG_SYSTEM={settings} git config --system -l"
    outcome = await machine.run("bubblewrap", command)

    assert (outcome.exit_code, outcome.output) == (0, "")
