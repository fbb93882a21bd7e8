"""The tools that read and write files."""

import os
from dataclasses import replace
from hashlib import sha256

from coordinator.agents.instructions import instructions_for
from coordinator.agents.permissions import Refused
from coordinator.agents.tools.base import Result, Tool, ToolContext
from coordinator.domain.patches.validation import scope_fault
from coordinator.domain.session import events as ev
from coordinator.domain.text import counted
from coordinator.workspace.files import Change, Files, Image
from coordinator.workspace.threads import blocking


class ListFiles(Tool):
    """List the files under a folder, or those that match a glob."""

    path: str = "."
    pattern: str | None = None

    async def run(self, context: ToolContext) -> Result:
        return _lines(await blocking(context.files.list, self.path, self.pattern))


class Search(Tool):
    """Find the lines that match a regular expression."""

    pattern: str
    path: str = "."

    async def run(self, context: ToolContext) -> Result:
        return _lines(await blocking(context.files.search, self.pattern, self.path))


class ReadFile(Tool):
    """Read a file with line numbers, or only `lines` lines from `start`; or see an image."""

    path: str
    start: int = 1
    lines: int | None = None

    async def run(self, context: ToolContext) -> Result:
        content = await blocking(context.files.read, self.path, self.start, self.lines)
        if not isinstance(content, Image):
            return await _with_instructions(_lines(content), self.path, context)
        if not context.abilities.sees_images:
            raise Refused(f"{self.path} is an image, and your model cannot see images.")
        name = f"{sha256(content.data).hexdigest()[:12]}-image.{content.media_type.split('/')[1]}"
        (context.agent.services.recorder.folder.attachments / name).write_bytes(content.data)
        return Result("The image follows.", "image", image=name)


class FileWriteTool(Tool):
    path: str

    def plan(self, files: Files) -> Change:
        raise NotImplementedError

    async def run(self, context: ToolContext) -> Result:
        agent, files, started = context.agent, context.files, context.call.started
        if started and started.digest == await blocking(files.digest, self.path):
            return Result(f"Wrote {self.path}.")  # just before the engine was interrupted
        change = await blocking(self.plan, files)
        assert agent.task
        if fault := scope_fault(agent.task, change.path):
            raise Refused(fault, "scope")
        digest = sha256(change.content).hexdigest()
        agent.record(
            ev.ToolStarted(**agent.stamp, tool=context.call.name, summary=self.path, digest=digest)
        )
        await blocking(files.apply, change)
        size = f"+{change.added} -{change.removed}"
        result = Result(f"Wrote {self.path} ({size}). {change.note}".strip(), size)
        return await _with_instructions(result, change.path, context)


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


async def _with_instructions(result: Result, path: str, context: ToolContext) -> Result:
    """Those of the file's folders that the agent has not been given, or no longer has."""
    inside = os.path.relpath(context.agent.worktree.path / path, context.agent.worktree.path)
    found = await blocking(instructions_for, context.files, [inside], with_root=False)
    new = [str(each) for each in found if not context.conversation.holds(each.heading)]
    return replace(result, text="\n\n".join([result.text, *new]))


def _lines(text: str) -> Result:
    return Result(text, counted(len(text.splitlines()), "line"))
