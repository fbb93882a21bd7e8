"""Layers of hidden, readable and writable paths, in one form for every back end."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

# "link": a symbolic link on the way to something shown. A path: the file that is shown instead,
# by a back end that can mount one. The others hide the original.
Access = Literal["hidden", "link", "read", "write"] | Path
# Real paths that exist, parents first. The nearest entry above a path decides; with none, "hidden".
View = dict[Path, Access]
Layer = tuple[Access, Iterable[Path]]
MOST_LINKS = 40


def view_of(*layers: Layer) -> View:
    """The layers name real paths. Where two name the same, the later wins."""
    named = {path: access for access, paths in layers for path in paths if os.path.lexists(path)}
    view: View = {}
    for path in sorted(named, key=lambda path: len(path.parts)):
        around = access_to(path, view)
        if named[path] != around and (named[path] != "link" or around == "hidden"):
            view[path] = named[path]
    return view


def reached(access: Access, paths: Iterable[Path]) -> list[Layer]:
    """The layers that make these paths work as they are spelled, links and all."""
    trails = [trail(path) for path in dict.fromkeys(paths)]
    links = [link for *passed, _ in trails for link in passed]
    return [("link", links), (access, [each[-1] for each in trails])]


def trail(path: Path) -> list[Path]:
    """Each link that is passed in following a path, and then the real path."""
    links: list[Path] = []
    place, ahead = "/", list(reversed(path.absolute().parts))
    while ahead and len(links) < MOST_LINKS:
        step = os.path.normpath(os.path.join(place, ahead.pop()))  # noqa: PTH118
        try:
            ahead += reversed(Path(os.readlink(step)).parts)  # noqa: PTH115
            links.append(Path(step))
        except OSError:
            place = step
    return [*links, Path(place, *reversed(ahead)) if ahead else Path(place)]


def access_to(path: Path, view: View) -> Access:
    above = (entry for entry in reversed(view) if is_within(path, entry))
    return view.get(next(above, path), "hidden")


def is_within(path: Path, folder: Path) -> bool:
    """As `Path.is_relative_to`, at a tenth of the cost: this runs often for each command."""
    return path.parts[: len(folder.parts)] == folder.parts


def is_within_any(path: Path, folders: Iterable[Path]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def named_by(variables: Iterable[str]) -> list[Path]:
    """The absolute paths in these variables of the user's. Java's `lib/*` names a folder."""
    parts = (part for name in variables for part in os.environ.get(name, "").split(":"))
    return [Path(part.removesuffix("*")) for part in parts if part.startswith("/")]


def real(paths: Iterable[Path]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths]
