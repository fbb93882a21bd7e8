"""What kind of file a path names, by the conventions of the common toolchains."""

import re
from collections.abc import Callable


def _named(globs: str) -> Callable[[str], bool]:
    """A test for paths that end in one of these globs, in any folder. `**` spans folders."""
    regex = "|".join(globs.split()).replace(".", r"\.").replace("**", ".+").replace("*", "[^/]*")
    return lambda path: re.search(f"(?s)(?:^|/)(?:{regex})$", path) is not None


is_test_path = _named("""
    test/** tests/** __tests__/** testdata/** __snapshots__/** spec/**.rb
    __fixtures__/** expected/** golden/** *.golden *.snap *.expected
    test_*.py *_test.py tests.py conftest.py *_test.go tests.rs *_test.rs *_spec.rb *_test.rb
    *.test.[jt]s *.test.[jt]sx *.test.[cm][jt]s *.spec.[jt]s *.spec.[jt]sx *.spec.[cm][jt]s
    *.cy.[jt]s *.cy.[jt]sx *[_-]test.[jt]s *[_-]spec.[jt]s spec/**Spec.[jt]s __mocks__/** *Test.php
    test.js test.[cm]js *Test.java *Tests.java *Test.kt *Tests.cs *.bats
""")

# No check could be expected to use these.
is_inert = _named("""
    *.md *.rst *.adoc docs/**.txt .gitignore .editorconfig .mailmap
    Change[Ll]og Changes
    (?!VERSION|BUILD|WORKSPACE|PKGBUILD|APKBUILD)[A-Z][A-Z_-]+(?:.txt)?
""")

is_manifest = _named("""
    pyproject.toml setup.py setup.cfg requirements*.txt requirements*.in *-requirements.txt
    requirements/*.txt requirements/*.in
    constraints*.txt Pipfile Pipfile.lock poetry.lock uv.lock pdm.lock pylock*.toml environment.yml
    package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml
    bun.lock bun.lockb deno.json deno.lock .npmrc .yarnrc .yarnrc.yml
    Cargo.toml Cargo.lock go.mod go.sum go.work Gemfile Gemfile.lock *.gemspec
    pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts libs.versions.toml
    composer.json composer.lock *.csproj Package.swift mix.exs mix.lock .gitmodules
""")

is_check_configuration = _named("""
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc
    sitecustomize.py usercustomize.py mypy.ini .mypy.ini pyrightconfig.json ruff.toml .ruff.toml
    .flake8 .pylintrc jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.*
    playwright.config.* cypress.config.* karma.conf.* .mocharc* .nycrc* .eslintrc* .eslintignore
    eslint.config.* biome.json tsconfig.json clippy.toml .cargo/config* nextest.toml .golangci.*
    .rspec phpunit.xml* .pre-commit-config.yaml lefthook.yml .husky/** .githooks/**
""")

is_ci = _named("""
    .github/workflows/** .github/actions/** .gitlab-ci.yml .gitlab/ci/** .circleci/** .ci/**
    .buildkite/** .travis.yml .drone.yml .woodpecker.yml .woodpecker/** Jenkinsfile
    azure-pipelines.yml bitbucket-pipelines.yml
""")

is_migration = _named("migrations/** db/migrate/** db/migration/** alembic/versions/**")

is_policy = _named("""
    coordinator.toml .coordinator/** CODEOWNERS *.rego *.cedar sudoers sudoers.d/**
    policy.json policy.y*ml *[-_.]policy.json *[-_.]policy.y*ml permissions.json permissions.y*ml
    permissions.toml rbac.y*ml .claude/settings*.json .claude/rules/** .mcp.json
    AGENTS.md CLAUDE.md
""")

is_changelog = _named(
    "(?i:CHANGELOG|CHANGES|HISTORY|NEWS|RELEASE[-_]?NOTES)(?:.md|.rst|.txt|.adoc)?"
)

_is_example = _named("*.example *.sample *.template *.dist *.defaults *[-_.]example.*")
_is_env_file = _named(".env .env.* .env-* .env_* *.env .envrc .dev.vars .flaskenv")
_is_key_file = _named("""
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa id_dsa id_ecdsa id_ed25519
    .netrc .pgpass .pypirc .git-credentials .htpasswd .vault-token .aws/credentials kubeconfig
    credentials.json client_secret*.json secrets.json secrets.toml secrets.y*ml
    *.tfvars *.tfstate *.tfstate.backup
""")


def is_env_file(path: str) -> bool:
    return _is_env_file(path) and not _is_example(path)


def is_sensitive(path: str) -> bool:
    """Whether its name alone makes a change to it a risk."""
    kinds = (is_ci, is_policy, is_manifest, is_check_configuration, is_migration, is_secret_file)
    return any(is_kind(path) for is_kind in kinds)


def is_secret_file(path: str) -> bool:
    """Whether its name says that it holds keys or passwords."""
    return (_is_env_file(path) or _is_key_file(path)) and not _is_example(path)
