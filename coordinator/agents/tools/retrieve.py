"""The tool that puts a question about the code to another agent."""

from dataclasses import replace
from typing import Any

from coordinator.agents.agent import Stuck
from coordinator.agents.permissions import Refused
from coordinator.agents.tools.base import Result, Tool, ToolContext
from coordinator.domain.patches.validation import citation_faults
from coordinator.domain.submissions import Retrieval
from coordinator.domain.text import counted


class Retrieve(Tool):
    """Have another agent answer a broad question about the code, with citations."""

    question: str

    async def run(self, context: ToolContext) -> Result:
        async def brief_variables() -> dict[str, Any]:
            return {"question": self.question}

        asker = context.agent
        retriever = replace(
            asker,
            id=f"retriever-{context.call.subject.split()[1]}",
            role=asker.services.roles["retriever"],
            spec=replace(asker.spec, writable=False),
            brief_variables=brief_variables,
            validate=lambda found: citation_faults(found.citations, context.files.line_count),
            preferred_model=None,
            inherits=asker.settings,
        )
        try:
            found = Retrieval.model_validate(await asker.services.run_loop(retriever))
        except Stuck as stuck:
            if stuck.by_provider:
                raise
            raise Refused(f"The retriever gave up. {stuck} Search for yourself.") from None
        places = [f"{place.path}:{place.line}" for place in found.citations]
        return Result("\n".join([found.answer, "", *places]), counted(len(places), "citation"))
