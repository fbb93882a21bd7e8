"""The tools that read and write files."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256

from coordinator.agents.instructions import instructions_for
from coordinator.agents.permissions import Refused
from coordinator.agents.tools.base import Result, Tool, ToolContext
from coordinator.domain.patches.validation import scope_fault
from coordinator.domain.session import events as ev
from coordinator.domain.text import counted
from coordinator.journal.whole_file import write_whole
from coordinator.workspace.files import Change, FileRefused, Files, Image
from coordinator.workspace.files.patch import paths_in, within
from coordinator.workspace.threads import blocking

_HERE_DOCUMENT = re.compile(
    r"""\s*(?:cd +(["']?)(?P<folder>[^\n"'$&;]+?)\1 *&& *)?apply_?patch *<<"""
)


class ListFiles(Tool):
    """List the files under a folder, or those that match a glob."""

    path: str = "."
    pattern: str | None = None

    async def run(self, context: ToolContext) -> Result:
        return _lines(await blocking(context.files.list, self.path, self.pattern))


class Search(Tool):
    """Find the lines that match a regular expression, and `context` lines around each."""

    pattern: str
    path: str = "."
    context: int = 0

    async def run(self, context: ToolContext) -> Result:
        return _lines(await blocking(context.files.search, self.pattern, self.path, self.context))


class ReadFile(Tool):
    """Read a file with line numbers, or only `lines` lines from `start`; or see an image.
    Installed libraries can be listed, searched and read too, by their path."""

    path: str
    start: int = 1
    lines: int | None = None

    async def run(self, context: ToolContext) -> Result:
        content = await blocking(
            context.files_within(context.page).read, self.path, self.start, self.lines
        )
        if not isinstance(content, Image):
            return await _with_instructions(_lines(content), [self.path], context)
        if not context.abilities.sees_images:
            raise Refused(f"{self.path} is an image, and your model cannot see images.")
        name = f"{sha256(content.data).hexdigest()[:12]}-image.{content.media_type.split('/')[1]}"
        write_whole(context.agent.services.recorder.folder.attachments / name, content.data)
        return Result("The image follows.", "image", image=name)


class FileWriteTool(Tool):
    path: str

    def plan(self, files: Files) -> Change:
        raise NotImplementedError

    async def run(self, context: ToolContext) -> Result:
        files, started = context.files, context.call.started
        if started and started.digest == await blocking(files.digest, self.path):
            return Result(f"Wrote {self.path}.")  # just before the engine was interrupted
        return await _write([await blocking(self.plan, files)], context)


class EditFile(FileWriteTool):
    """Replace `old`, which must occur once unless `all`, with `new`. Leave line numbers out."""

    old: str
    new: str
    all: bool = False

    def plan(self, files: Files) -> Change:
        return files.plan_edit(self.path, self.old, self.new, self.all)


class WriteFile(FileWriteTool):
    """Create a file, or replace a whole one."""

    content: str

    def plan(self, files: Files) -> Change:
        return files.plan_write(self.path, self.content)


class ApplyPatch(Tool):
    """Change files with a patch: `*** Begin Patch`; then `*** Add File: PATH` with + lines,
    `*** Delete File: PATH`, or `*** Update File: PATH` with `@@` hunks; then `*** End Patch`."""

    patch: str

    @classmethod
    def from_command(cls, command: str) -> "ApplyPatch | None":
        """Such models were trained to call it as a program too."""
        if called := _HERE_DOCUMENT.match(command):
            return cls(patch=within(called["folder"] or "", command))
        with suppress(ValueError):
            match shlex.split(command) if re.search("apply_?patch", command) else []:
                case ["apply_patch" | "applypatch", patch]:
                    return cls(patch=patch)
                case ["bash" | "sh" | "zsh", "-c" | "-lc", script]:
                    return cls.from_command(script)
        return None

    @property
    def summary(self) -> str:
        return ", ".join(paths_in(self.patch))

    async def run(self, context: ToolContext) -> Result:
        if started := context.call.started:
            raise Refused(
                f"This patch was interrupted at {started.summary}, and was not applied again. "
                "Some of it is written: read its files, and send what is missing."
            )
        return await _write(await blocking(context.files.plan_patch, self.patch), context)


async def _write(changes: Sequence[Change], context: ToolContext) -> Result:
    """None is written unless all are in scope."""
    agent, said = context.agent, list[str]()
    assert agent.task
    for change in changes:
        if fault := scope_fault(agent.task, change.path):
            raise Refused(fault, "scope")
    for change in changes:
        digest = None if change.content is None else sha256(change.content).hexdigest()
        agent.record(
            ev.ToolStarted(
                **agent.stamp, tool=context.call.name, summary=change.path, digest=digest
            )
        )
        try:
            await blocking(context.files.apply, change)
        except FileRefused as refusal:
            raise Refused("\n".join([*said, str(refusal)])) from None
        verb = "Wrote" if digest else "Deleted"
        said.append(f"{verb} {change.path} ({_size([change])}). {change.note}".strip())
    result = Result("\n".join(said), _size(changes))
    return await _with_instructions(result, [change.path for change in changes], context)


def _size(changes: Sequence[Change]) -> str:
    return f"+{sum(each.added for each in changes)} -{sum(each.removed for each in changes)}"


async def _with_instructions(result: Result, paths: Sequence[str], context: ToolContext) -> Result:
    """Those of the files' folders that the agent has not been given, or no longer has."""
    root = context.agent.worktree.path
    inside = [os.path.relpath(root / path, root) for path in paths]
    found = await blocking(instructions_for, context.files, inside, with_root=False)
    untold = (each for each in found if each.heading not in context.told)
    new = [str(each) for each in untold if not context.conversation.holds(each.heading)]
    context.told.update(each.heading for each in found)
    return replace(result, text="\n\n".join([result.text, *new]))


def _lines(text: str) -> Result:
    return Result(text, counted(len(text.splitlines()), "line"))
