"""Prompt templates. They fail on a missing variable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from coordinator.agents.roles import Role, prompt_folders, version_of
from coordinator.domain.errors import UsageError
from coordinator.domain.text import clipped


class Prompts:
    def __init__(self, root: Path) -> None:
        self._loader = FileSystemLoader(prompt_folders(root), encoding="utf-8-sig")
        # Sandboxed, because a repository can bring templates of its own.
        self._templates = ImmutableSandboxedEnvironment(
            loader=self._loader,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters["clipped"] = clipped

    def system(self, role: Role, context: Mapping[str, Any]) -> str:
        return self.render(str(role.prompt), context)

    def brief(self, role: Role, context: Mapping[str, Any]) -> str:
        """The first message, which depends only on what the role submits."""
        return self.render(_brief_name(role), context)

    def version(self, role: Role) -> str:
        names = (str(role.prompt), _brief_name(role))
        return version_of("".join(self._loader.get_source(self._templates, n)[0] for n in names))

    def render(self, name: str, context: Mapping[str, Any]) -> str:
        try:
            return self._templates.get_template(name).render(context).strip()
        except TemplateError as error:
            raise UsageError(f"The prompt {name} is wrong: {error}. Fix it, and resume.") from None


def _brief_name(role: Role) -> str:
    return f"briefs/{role.submits}.md"
