"""The projects in a commit, and the ways in which each might be checked."""

from coordinator.checks.detect import compiled, node, php, python, ruby
from coordinator.checks.detect.ci.follow import Step
from coordinator.checks.detect.folder import Folder
from coordinator.checks.detect.from_ci_and_scripts import ci_steps, own_steps, targets
from coordinator.checks.detect.steps_as_checks import with_steps
from coordinator.domain.projects import Project, Recipe
from coordinator.workspace.git.repository import Repository

FINDERS = (
    node.find,
    php.find,
    ruby.find,
    compiled.cargo,
    compiled.go,
    compiled.jvm,
    compiled.cmake,
)


def find_projects(repository: Repository, commit: str) -> list[Project]:
    """Its suites of tests, and the other steps by which it is checked."""
    root = Folder.of(repository, commit)
    steps = ci_steps(root)
    wanted = _wanted(steps)
    projects = [*python.find(root, wanted), *(each for find in FINDERS for each in find(root))]
    at_the_root = [project for project in projects if not project.folder]
    if not (make := [script.text for script in targets(root, "test", "check")[:1]]):
        projects = projects or python.untested(root, wanted)
    elif not projects:
        projects = [Project(recipes=[Recipe(check=make)])]
    elif len(at_the_root) == 1 and at_the_root[0].language != "C":  # there, CTest has the tests
        projects[projects.index(at_the_root[0])] = _or_else(at_the_root[0], make)
    projects = with_steps(projects, steps + own_steps(root, projects, steps), root, wanted)
    return [_with_uses(project, projects, root) for project in projects]


def _wanted(steps: list[Step]) -> python.Wanted:
    jobs = [step.job for step in steps if step.kind in ("tests", "lint") and step.job]
    builds = [step.job for step in steps if step.kind == "build"]
    installs = [
        step.statement
        for step in steps
        if step.kind == "install"
        # What a lock file holds is known to go together, so a build may add to it too.
        if step.job in jobs or (step.job in builds and step.statement.words[:2] == ("uv", "sync"))
    ]
    commands = [(each.folder, part.words) for each in installs for part in each.parts()]
    versions = {job.python for job in jobs} - {""}
    return python.Wanted(commands, versions.pop() if len(versions) == 1 else "")


def _or_else(project: Project, check: list[str]) -> Project:
    """The last resort, since a Makefile can do anything."""
    last = Recipe(check=check, setup=project.recipes[0].setup)
    return project.model_copy(update={"recipes": [*project.recipes, last]})


def _with_uses(project: Project, projects: list[Project], root: Folder) -> Project:
    """A project may use any other that its manifests name, by folder or by package."""
    others = dict.fromkeys(
        each.folder for each in projects if each.folder not in ("", project.folder)
    )
    manifests = root.at(project.folder).manifests() if others else ""
    uses = [path for path in others if any(name in manifests for name in root.at(path).names())]
    return project.model_copy(update={"uses": uses})
