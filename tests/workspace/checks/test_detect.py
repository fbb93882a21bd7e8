import pytest

from coordinator.workspace.checks.detect import Detected, detect
from tests.support.repo import Repo

PYTEST = "python3 -m pytest"
NODE = '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}'
NPM_INIT = r'{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}'


@pytest.mark.parametrize(
    ("files", "check", "setup"),
    [
        ({"README.md": "", "shop.py": ""}, [], None),
        ({"test_shop.py": ""}, [PYTEST], None),
        ({"tests/unit/test_shop.py": "", "Makefile": "test:\n"}, [PYTEST], None),
        ({"pyproject.toml": "\ufeff[tool.pytest.ini_options]\r\n"}, [PYTEST], None),
        ({"pyproject.toml": "[project]\n"}, [PYTEST], None),
        ({"pyproject.toml": "[project]\n", "Makefile": "test:\n"}, ["make test"], None),
        ({"package.json": NODE}, ["npm test"], "npm install --no-package-lock --prefer-offline"),
        ({"package.json": '{"scripts": {"test": "node --test"}}'}, ["npm test"], None),
        ({"package.json": NODE, "package-lock.json": ""}, ["npm test"], "npm ci --prefer-offline"),
        ({"package.json": NODE, "yarn.lock": ""}, ["yarn test"], "yarn install --frozen-lockfile"),
        ({"package.json": NPM_INIT}, [], None),
        ({"Cargo.toml": ""}, ["cargo test --workspace --offline --no-fail-fast"], "cargo fetch"),
        ({"go.mod": "", "test_a.py": ""}, [PYTEST, "go test ./..."], "go mod download"),
        ({"Makefile": "test := 1\ncheck: lint\n"}, ["make check"], None),
    ],
)
def test_commands_follow_from_the_files(tmp_path, files, check, setup):
    Repo(tmp_path).write(files)
    assert detect(tmp_path) == Detected(check, setup)


@pytest.mark.parametrize("tool", ["uv", "poetry"])
def test_a_lock_file_is_used_only_where_its_tool_is_installed(tmp_path, monkeypatch, tool):
    Repo(tmp_path).write({"test_a.py": "", f"{tool}.lock": "", f"bin/{tool}": ""})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert detect(tmp_path).setup is None
    (tmp_path / "bin" / tool).chmod(0o755)
    assert tool in detect(tmp_path).setup
