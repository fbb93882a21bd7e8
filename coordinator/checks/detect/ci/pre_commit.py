"""The hooks in pre-commit's settings that are plain commands of the project's own."""

import shlex
from collections.abc import Sequence
from contextlib import suppress

from coordinator.checks.detect.ci.jobs import listed, load, table
from coordinator.checks.detect.folder import Folder


def runs_hooks(words: Sequence[str]) -> bool:
    return "run" in words[1:] and words[0] in ("pre-commit", "prek")


def own_hooks(root: Folder) -> dict[str, str]:
    """By id. They need no download and no list of files, so they do the same on their own."""
    settings = {}
    with suppress(ValueError):
        settings = load(root.text(".pre-commit-config.yaml"))
    repos = (table(each) for each in listed(settings.get("repos")))
    hooks = (table(h) for r in repos if r.get("repo") == "local" for h in listed(r.get("hooks")))
    return {
        str(hook.get("id")): f"{hook.get('entry')} {shlex.join(map(str, listed(hook.get('args'))))}"
        for hook in hooks
        if hook.get("language") in ("system", "unsupported")
        if str(hook.get("pass_filenames")).lower() == "false"
        for stages in [listed(hook.get("stages") or settings.get("default_stages"))]
        if not stages or "pre-commit" in stages or "commit" in stages
    }
