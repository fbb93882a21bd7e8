"""Trying a project's recipes on a commit until one works. No model takes part."""

from dataclasses import dataclass, field

from coordinator.domain.checks.projects import (
    Attempt,
    Project,
    Recipe,
    attempt_of,
    combined,
    in_use,
    next_recipe,
)
from coordinator.domain.network import Address
from coordinator.domain.text import clipped
from coordinator.engine.checks.base import Checked, CheckRun
from coordinator.engine.checks.cache import CheckCache
from coordinator.engine.checks.local import LocalChecker
from coordinator.engine.checks.worktree_pool import SetupFailed, WorktreePool
from coordinator.journal.logs import Log, Mark
from coordinator.workspace.checks.detect import find_projects
from coordinator.workspace.checks.detect.remembered import recall, remember
from coordinator.workspace.checks.run import Check
from coordinator.workspace.threads import blocking


@dataclass
class Trial:
    pool: WorktreePool
    commit: str
    log: Log
    keep_setup: bool  # the person gave `setup`, so only the check is sought
    cache: CheckCache | None = None
    _runs: list[tuple[Recipe, Checked]] = field(default_factory=list, init=False)

    async def detected(self) -> list[Project]:
        """Every project in the commit, with its attempts."""
        found = await blocking(find_projects, self.pool.repository, self.commit)
        recalled = await blocking(recall, self.pool.repository, found)
        tried = [await self.of(project) for project in recalled]
        if any(project.proposed and not project.works for project in tried):
            tried = [await self.of(project) for project in found]
        return tried

    async def of(self, project: Project) -> Project:
        if self.keep_setup:
            given = self.pool.setup.command
            recipes = [Recipe(check=recipe.check, setup=given) for recipe in project.recipes]
            project = project.model_copy(update={"recipes": recipes})
        while recipe := next_recipe(project):
            attempt = await self._attempt(recipe, project.proposed)
            self.log.line(Mark.DONE if attempt.outcome == "works" else Mark.FAILED, attempt.summary)
            project = project.model_copy(update={"attempts": [*project.attempts, attempt]})
        return project

    async def remember(self, tried: list[Project]) -> None:
        if not self.keep_setup and any(project.works for project in tried):
            found = await blocking(find_projects, self.pool.repository, self.commit)
            await blocking(remember, self.pool.repository, found, tried)

    def choice(self, tried: list[Project]) -> Recipe:
        chosen = combined(project.best.recipe for project in in_use(tried))
        return (
            Recipe(check=chosen.check, setup=self.pool.setup.command) if self.keep_setup else chosen
        )

    def results(self, chosen: Recipe) -> Checked | None:
        """What these very commands gave, if they were tried together."""
        return next((checked for recipe, checked in self._runs if recipe == chosen), None)

    async def _attempt(self, recipe: Recipe, proposed: bool) -> Attempt:
        if not self.keep_setup:
            self.pool.setup.use(recipe.setup, detected=not proposed)
        checks = tuple(map(Check, recipe.check))
        run = CheckRun(self.commit, self.commit, checks, list_artifacts=True)
        blocked: list[Address] = []
        try:
            checker = LocalChecker(self.pool, 1, blocked.extend, self.cache)
            checked = await checker.run(run, self.log)
        except SetupFailed as failure:
            summary, output = f"`{recipe.setup}` fails", clipped(str(failure), 2000)
            return Attempt(recipe=recipe, outcome="setup failed", summary=summary, output=output)
        if not blocked:  # otherwise the baseline runs it again, and asks the person
            self._runs.append((recipe, checked))
        return attempt_of(recipe, checked.results)
