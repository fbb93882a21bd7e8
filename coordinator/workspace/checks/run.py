"""Running a commit's checks in the sandbox."""

import asyncio
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from coordinator.domain.checks.results import CheckResult, after_rerun, cases
from coordinator.workspace.checks.junit import Reports, UnreadableReport, relative
from coordinator.workspace.sandbox import Sandbox, SandboxSpec


@dataclass(frozen=True)
class Check:
    command: str
    origin: Literal["project", "task", "hook"] = "project"


async def run_checks(
    sandbox: Sandbox,
    spec: SandboxSpec,
    checks: Sequence[Check],
    *,
    timeout: float,
    junit: str | None,
    on_start: Callable[[str], None],
    on_output: Callable[[str], None],
    known_failing: Collection[str] = (),
) -> list[CheckResult]:
    """One result for each check. A command with two origins runs once and is judged as both."""

    async def run(command: str, note: str = "") -> CheckResult:
        on_start(command + note)
        return await _run(sandbox, spec, command, timeout, junit, on_output)

    results: dict[str, CheckResult] = {}
    for command in dict.fromkeys(check.command for check in checks):
        result = await run(command)
        if not result.timed_out and cases([result], "failed").keys() - set(known_failing):
            result = after_rerun(result, await run(command, "  # again, in case it is flaky"))
        results[command] = result
    return [
        results[check.command].model_copy(update={"origin": check.origin})
        for check in dict.fromkeys(checks)
    ]


async def _run(
    sandbox: Sandbox,
    spec: SandboxSpec,
    command: str,
    timeout: float,
    junit: str | None,
    on_output: Callable[[str], None],
) -> CheckResult:
    spec.scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=spec.scratch, ignore_cleanup_errors=True) as folder:
        reports = await asyncio.to_thread(Reports, Path(folder), spec.worktree, junit)
        ran = await sandbox.run(reports.wrap(command), spec, timeout=timeout, on_output=on_output)
        exit_code, output = ran.exit_code, relative(ran.output, spec.worktree)
        try:
            tests = await asyncio.to_thread(reports.read)
        except UnreadableReport as error:
            tests, exit_code, output = None, exit_code or 1, f"{output}\n{error}"
    return CheckResult(
        command=command,
        exit_code=exit_code,
        timed_out=ran.timed_out,
        seconds=ran.seconds,
        output=output,
        tests=tests,
    )
