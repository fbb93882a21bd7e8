"""The tool that opens a page of the application in a browser."""

import asyncio
from base64 import b64decode
from hashlib import sha256
from urllib.parse import urlsplit

from coordinator.agents.agent import Agent
from coordinator.agents.permissions import Refused
from coordinator.agents.tools.base import Result, Tool, ToolContext
from coordinator.checks.detect.servers import servers
from coordinator.domain.network import LOOPBACK
from coordinator.domain.pages import Page
from coordinator.domain.text import as_material, clipped, counted, listing
from coordinator.journal.whole_file import write_whole
from coordinator.sandbox.machine import browser
from coordinator.sandbox.serving import NotServing, site_in
from coordinator.workspace.threads import blocking


class Look(Tool):
    """See a page in a browser: a screenshot, its text and the console's errors. For a path, such
    as /cart, the application is started from your files as they are now, and stopped again. For a
    server that you run in the background, give http://localhost:PORT/path."""

    page: str = "/"

    async def run(self, context: ToolContext) -> Result:
        masker = context.agent.services.recorder.masker
        try:
            page = await self._open(context.agent)
        except NotServing as failure:
            raise Refused(await blocking(context.fitted, str(failure))) from None
        errors = clipped(masker.mask("\n".join(page.errors)), context.room // 2)
        text, gist = masker.mask(page.text), counted(len(page.errors), "console error")
        unreached = masker.mask(listing(page.unreached))
        parts = [
            f"[HTTP {page.status}, {gist}]" if page.status else f"[{gist}]",
            errors and as_material("The errors", errors),
            unreached and f"The sandbox kept it from {unreached}.",
            as_material("Its text", clipped(text, context.room // 2)),
        ]
        image = None
        if text != page.text:
            parts.append("There is no screenshot, because the page shows a secret.")
        elif page.screenshot and context.abilities.sees_images:
            data = b64decode(page.screenshot)
            image = f"{sha256(data).hexdigest()[:12]}-screenshot.png"
            write_whole(context.agent.services.recorder.folder.attachments / image, data)
        return Result("\n".join(filter(None, parts)), gist, image=image)

    async def _open(self, agent: Agent) -> Page:
        port, path = _place(self.page)
        async with (
            agent.services.sandbox.keep(agent.spec) as kept,
            site_in(kept, agent.spec, agent.log.output) as site,
        ):
            if not port:
                wanted = agent.services.settings.preview.port
                async with site.serve(await _commands(agent), wanted) as application:
                    return (await site.look(application.port, [path]))[0]
            if port not in await asyncio.to_thread(site.sandbox.listening):
                raise Refused(f"Nothing of yours listens on port {port}. Give only the path.")
            return (await site.look(port, [path]))[0]


async def can_look(agent: Agent) -> bool:
    """Whether there is a browser, and an application that the agent's sandbox can run."""
    return agent.spec.writable and not browser.lacking() and bool(await _commands(agent))


async def _commands(agent: Agent) -> list[str]:
    settings, scope = agent.services.settings.preview, agent.task.scope if agent.task else ()
    found = await blocking(servers, settings, agent.worktree.repository, agent.commit, scope)
    return [server.command for server in found]


def _place(page: str) -> tuple[int | None, str]:
    try:
        address = urlsplit(page)
        port = address.port
    except ValueError as error:
        raise Refused(f"{page!r} is no address: {error}.") from None
    if (address.scheme or address.netloc) and not (
        address.scheme == "http" and address.hostname in LOOPBACK and port
    ):
        raise Refused("Give a path, such as /cart, or http://localhost:PORT/path.")
    return port, "/" + address._replace(scheme="", netloc="").geturl().lstrip("/")
