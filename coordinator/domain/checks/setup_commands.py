"""What a `setup` command's result depends on."""

import re

_INSTALL = re.compile(
    r"""(\w+=\S+\ )*(\S*/)?(
        (npm|pnpm|yarn|bun)\ (ci|install)(\ --?[\w=-]+)*
      | (uv\ sync|poetry\ install|cargo\ fetch|go\ mod\ download|bundle\ install)(\ [\w=.,-]+)*
      | (python[\d.]*\ -m|uv)\ venv(\ \S+)*
      | (python[\d.]*\ -m\ |uv\ )?pip3?\ install(\ -[re]\ \S+|\ --?[\w-]+|\ [A-Za-z][\w.=-]*)+
    )""",
    re.VERBOSE,
)


def only_installs(setup: str) -> bool:
    """Whether it depends on the manifests alone. Anything else may build from the source."""
    return all(_INSTALL.fullmatch(part.strip()) for part in setup.split("&&"))
