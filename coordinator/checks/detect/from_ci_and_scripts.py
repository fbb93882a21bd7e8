"""All that a repository checks: by its CI, and by its own scripts where CI says nothing."""

from collections.abc import Iterator

from coordinator.checks.detect import node, php
from coordinator.checks.detect.ci import github, gitlab
from coordinator.checks.detect.ci.follow import Step
from coordinator.checks.detect.ci.jobs import Job, Script
from coordinator.checks.detect.ci.scripts import MAKEFILES
from coordinator.checks.detect.ci.shell import Statement
from coordinator.checks.detect.ci.steps import steps_of
from coordinator.checks.detect.ci.tools import CHECKING, CODE, DOCKER, Purpose
from coordinator.checks.detect.folder import Folder
from coordinator.domain.projects import Project

LINTS = (
    *("lint", "typecheck", "type-check", "check-types", "check:types", "types", "test:types"),
    *("format:check", "check-format", "fmt:check", "analyse", "phpstan", "mypy"),
)
OTHER_SERVICES = (
    r"(\.circleci/config|\.buildkite/pipeline|\.drone|\.woodpecker(/[^/]+)?"
    r"|(azure|bitbucket)-pipelines)\.ya?ml|Jenkinsfile"
)
SCRIPT_FILES = r"(scripts?|bin)/{name}|(scripts?/|bin/)?(run[-_]?)?{name}\.sh"


def ci_steps(root: Folder) -> list[Step]:
    found: list[Step] = []
    for pattern, read in ((github.WORKFLOWS, github.jobs), (gitlab.PIPELINE, gitlab.jobs)):
        for path in root.matching(pattern):
            try:
                found += (step for job in read(root, path) for step in steps_of(job, root))
            except ValueError as error:
                unread = Purpose("unknown", obstacle=str(error))
                found.append(Step.opaque(Statement(path), unread))
    if not any(step.kind in CHECKING for step in found):
        unread = Purpose("unknown", None, "only the CI of GitHub and GitLab is read", CODE)
        found += (Step.opaque(Statement(path), unread) for path in root.matching(OTHER_SERVICES))
    return found


def own_steps(root: Folder, projects: list[Project], ci: list[Step]) -> list[Step]:
    """What the scripts add to the steps of CI."""
    tested = [step for step in ci if step.kind == "tests" and not step.purpose.obstacle]
    scripts: list[Script] = []
    for project in projects:
        folder = root.at(project.folder)
        if not any(_tests(step, project, root) for step in tested):
            scripts += _files(folder, "tests?") if project.language != "C" else []
            scripts += _test_scripts(folder, project.language, root)
    at_the_root = [project.language for project in projects if not project.folder]
    if not at_the_root or (not tested and "C" not in at_the_root):  # there, CTest has the tests
        scripts += [*_files(root, "tests?"), *targets(root, "test", "check")[:1]]
    if not any(step.kind in CHECKING and not step.purpose.obstacle for step in ci):
        scripts += [*_files(root, "lint"), *targets(root, *LINTS), *_package_scripts(root, *LINTS)]
    builds = {step.purpose.obstacle for step in ci if step.kind == "build"}
    if DOCKER in builds and None not in builds:
        scripts += _package_scripts(root, "build")  # which the image's build surely runs
    jobs = (Job("", "check", (script,)) for script in scripts)
    found = (step for job in jobs for step in steps_of(job, root))
    return [step for step in found if not (tested and step.purpose.obstacle)]


def _tests(step: Step, project: Project, root: Folder) -> bool:
    is_inside = root.at(step.folder).contains(root.at(project.folder))
    starts_there = step.statement.folder == project.folder
    return step.purpose.language == project.language and (is_inside or starts_there)


def _test_scripts(folder: Folder, language: str | None, root: Folder) -> list[Script]:
    if language == "PHP" and "test" in folder.table(php.MANIFEST, "scripts"):
        return [Script("composer test", folder.path)]
    names = node.test_scripts(folder) if language == "JavaScript" else []
    program = node.installer(folder, root).program
    names = ["test"] if "test" in names else names[:4]
    return [Script(node.run(program, name), folder.path) for name in names]


def _package_scripts(root: Folder, *names: str) -> Iterator[Script]:
    """A script of the root stands for the members' scripts of that name."""
    for folder in node.packages(root):
        program, own = node.installer(folder, root).program, node.scripts(folder)
        is_member = folder.path in (each.path for each in node.members(root, root))
        for name in names:
            if name in own and not (is_member and name in node.scripts(root)):
                yield Script(node.run(program, name), folder.path)
    for folder in root.holding(php.MANIFEST):
        own = folder.table(php.MANIFEST, "scripts")
        yield from (Script(f"composer {name}", folder.path) for name in names if name in own)


def targets(root: Folder, *names: str) -> list[Script]:
    heads = (line.partition(":") for line in root.text(*MAKEFILES).splitlines())
    rules = {head.strip() for head, colon, rest in heads if colon and rest[:1] != "="}
    return [Script(f"make {name}") for name in names if name in rules]


def _files(folder: Folder, name: str) -> list[Script]:
    paths = folder.matching(SCRIPT_FILES.format(name=name))
    return [
        Script(f"bash {path}" if path.endswith(".sh") else f"./{path}", folder.path)
        for path in paths[:1]
    ]
