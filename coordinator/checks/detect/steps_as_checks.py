"""CI's steps as checks. Its tests are the first way to test a project; the rest stand alone."""

from collections.abc import Iterator
from dataclasses import replace

from coordinator.checks.detect import node, php, python, services
from coordinator.checks.detect.ci import tools
from coordinator.checks.detect.ci.follow import Step, steps_in
from coordinator.checks.detect.ci.jobs import Script
from coordinator.checks.detect.ci.shell import command_line, with_variables
from coordinator.checks.detect.folder import Folder
from coordinator.domain.network import Service
from coordinator.domain.projects import Attempt, Project, Recipe
from coordinator.domain.text import first_line

MOST_STEPS = 40
MOST_WAYS = 3  # to run CI's tests, with each setup
# The usual commands for these are fitted to a machine with no network, and stand for CI's.
BY_THE_USUAL_COMMAND = ("Java", "C", "Rust")


def with_steps(
    projects: list[Project], steps: list[Step], root: Folder, wanted: python.Wanted
) -> list[Project]:
    """In the order in which they run. The tests come before anything that may change a file."""
    steps = sorted((step for step in steps if step.kind != "install"), key=_rank)
    containers = [each for step in steps if step.job for each in step.job.containers]
    suites, taken, has_servers = [], list[Step](), bool(containers)
    for project in projects:
        own, context = _tests_of(project, steps, projects, root)
        taken += own + context
        servers = containers or services.composed(root, root.at(project.folder))
        has_servers = has_servers or bool(servers)
        if not services.can_serve(servers):
            own, context = list(map(_sparing_data, own)), list(map(_sparing_data, context))
        served = services.services_for(servers)
        suites.append(_suite(project, own, [*own, *context][:1], served, root))
    early, late = list[Project](), list[Project]()
    for step in steps:
        if any(_repeats(step, each) for each in taken):
            continue
        taken.append(step)
        if step.purpose.obstacle or sum(bool(each.recipes) for each in early + late) >= MOST_STEPS:
            late.append(_left_out(step, step.purpose.obstacle or "there are too many steps"))
        else:
            only_reads = step.kind == "lint" and not step.purpose.writes
            setup = _setup(step, projects, root, wanted)
            project = _step(_sparing_data(step) if has_servers else step, setup, root)
            (early if only_reads else late).append(project)
    return [*early, *(each for each in suites if each.recipes), *late]


def _sparing_data(step: Step) -> Step:
    """Unless a server of ours is sure to hold the port, a migration could reach the person's."""
    earlier = (each for each in step.earlier if each.kind != "prepare" or not each.may_change_data)
    return replace(step, earlier=tuple(earlier))


def _rank(step: Step) -> tuple[bool, bool]:
    """Of two that do the same the first is kept, so the wider and the plainer come first."""
    is_narrow = step.kind == "tests" and any(use.selection or " " in use.tool for use in step.uses)
    return bool(step.job and step.job.deploys), is_narrow


def _repeats(step: Step, other: Step) -> bool:
    return step.uses <= other.uses and bool(step.purpose.obstacle or not other.purpose.obstacle)


def _tests_of(
    project: Project, steps: list[Step], projects: list[Project], root: Folder
) -> tuple[list[Step], list[Step]]:
    """The ways in which CI runs its suite, and the steps for which its usual command stands."""
    folders = [each.folder for each in projects if each.language == project.language]
    here, above = [], []
    for step in steps:
        if step.kind != "tests" or step.purpose.language != project.language:
            continue
        if step.purpose.obstacle not in (None, tools.OWN_ENVIRONMENT):
            continue
        if project.folder == (step.folder if step.folder in folders else step.statement.folder):
            here.append(step)
        elif step.folder not in folders and root.at(step.folder).contains(root.at(project.folder)):
            above.append(step)
    if project.language in BY_THE_USUAL_COMMAND:
        return [], list(filter(_is_usual, here + above))
    own = [step for step in here if not step.purpose.obstacle]
    alike = [step for step in own if step.uses == own[0].uses]
    return alike, [*above, *(step for step in here if step.purpose.obstacle)]


def _is_usual(step: Step) -> bool:
    """Whether it asks no more than the build tool's usual test command."""
    if step.purpose.language == "Rust":
        return all(use[1:] == ("cargo", ()) for use in step.uses)
    return {"verify", "check"}.isdisjoint(step.statement.words)


def _suite(
    project: Project, own: list[Step], context: list[Step], served: dict[str, Service], root: Folder
) -> Project:
    """With each setup: CI's command, and then the usual ones with what CI gives its own."""
    usual = list(_usual(project, own[:1], root))
    lines = list(dict.fromkeys(line for step in own for line in _command_lines(step, root)))
    recipes: list[Recipe] = []
    for setup in dict.fromkeys(recipe.setup for recipe in project.recipes):
        recipes += (Recipe(check=[line], setup=setup) for line in lines[:MOST_WAYS])
        recipes += (_in_context(each, context) for each in usual if each.setup == setup)
    recipes = [recipe.model_copy(update={"services": served}) for recipe in recipes]
    if "postgres" in served:
        recipes = [each for recipe in recipes for each in (recipe, _by_the_port(recipe))]
    # Lastly with nothing of CI's, which may be what does not work here.
    recipes += reversed({recipe.setup: recipe for recipe in reversed(usual)}.values())
    distinct = [each for index, each in enumerate(recipes) if each not in recipes[:index]]
    return project.model_copy(update={"recipes": distinct})


def _by_the_port(recipe: Recipe) -> Recipe:
    """Given no host, PostgreSQL's clients look for the machine's socket, which a sandbox lacks."""
    env = {"PGHOST": "localhost", "PGUSER": "postgres"}
    return recipe.model_copy(update={"check": [with_variables(env, each) for each in recipe.check]})


def _usual(project: Project, wanted: list[Step], root: Folder) -> Iterator[Recipe]:
    """The project's recipes that may run here, each marked if it does less than is wanted."""
    for recipe in project.recipes:
        parts = [step for check in recipe.check for step in steps_in(Script(check), root)]
        if any(step.purpose.obstacle in (tools.BROWSER, tools.DELIVERS) for step in parts):
            continue
        uses = frozenset(use for step in parts for use in step.uses)
        missed = [_title(step) for step in wanted if not replace(step, uses=uses).covers(step)]
        if project.language and not any(step.kind == "tests" for step in parts):
            missed.append(f"The suite of {project.name}")
        yield recipe.model_copy(update={"instead_of": missed[0] if missed else None})


def _in_context(recipe: Recipe, context: list[Step]) -> Recipe:
    for step in context:
        env = {name: value for name, value in step.statement.env.items() if name != "PATH"}
        prepared = command_line([each.statement for each in step.earlier if each.kind == "prepare"])
        checks = ([prepared, with_variables(env, check)] for check in recipe.check)
        return recipe.model_copy(update={"check": [" && ".join(filter(None, c)) for c in checks]})
    return recipe


def _command_lines(step: Step, root: Folder) -> list[str]:
    """With more or less of what its job did before it, likeliest first."""
    prepared = [each for each in step.earlier if each.kind == "prepare"]
    built = [each for each in step.earlier if each.kind != "rewrite"]
    rows = [[], prepared, built] if step.kind == "lint" else [prepared, built, []]
    rows = [list(step.earlier)] if step.compares else rows
    lines = [command_line([each.statement for each in (*row, step)]) for row in rows]
    if step.purpose.language == "JavaScript":  # in CI, the install may have built these
        needed, likely = node.built_first(root.at(step.statement.folder), root)
        leads = [likely, ""] if step.kind == "tests" else [needed, likely, ""]
        lines = [lead + line for lead in leads for line in lines]
    return list(dict.fromkeys(lines))


def _setup(step: Step, projects: list[Project], root: Folder, wanted: python.Wanted) -> str | None:
    """What installs its tools, where no suite's setup is sure to."""
    language, folder = step.purpose.language, root.at(step.statement.folder)
    if language == "JavaScript":
        return node.installer(folder, root).install
    if any(each.language == language and each.is_near(folder.path) for each in projects):
        return None
    if language == "Python":
        return python.setup_for(folder, wanted)
    return php.setup_for(folder) if language == "PHP" else None


def _step(step: Step, setup: str | None, root: Folder) -> Project:
    recipes = [Recipe(check=[line], setup=setup) for line in _command_lines(step, root)]
    return _described(step).model_copy(update={"recipes": recipes})


def _left_out(step: Step, why: str) -> Project:
    attempt = Attempt(recipe=Recipe(), outcome="left out", summary=why)
    # A browser or a container exercises the whole application, wherever it is started.
    folder = "" if why in (tools.BROWSER, tools.DOCKER) else step.folder
    return _described(step).model_copy(update={"attempts": [attempt], "folder": folder})


def _described(step: Step) -> Project:
    """A linter may keep its old complaints, unless they could hide another tool's new ones."""
    is_linter = step.kind == "lint" and not step.purpose.chained
    return Project(
        folder=step.folder,
        language=step.purpose.language,
        step=_title(step),
        kind="lint" if is_linter else "tests" if step.kind == "tests" else "other",
        reads=list(step.purpose.bears_on),
        only_for=list(step.job.paths) if step.job else [],
    )


def _title(step: Step) -> str:
    where = f" in {step.statement.folder}/" if step.statement.folder else ""
    return f"`{first_line(step.statement.text, 60)}`{where}"
