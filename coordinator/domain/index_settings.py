"""The passwords in a package manager's settings, whether INI, TOML, YAML, XML or properties."""

import re

from coordinator.domain.secrets import SHORTEST

_NAME = r"(?:_auth\w*|auth(?:token|ident)|password|passphrase|token|secret|key|otp)"
_IN_ADDRESS = re.compile(r"(?<=://)([^\s/]+)@")
_IN_XML = re.compile(r"<(password|passphrase|value)>\s*([^<]*?)\s*</\1>")
# A reference such as ${NPM_TOKEN} is no secret.
_IN_LINE = re.compile(
    rf"""^.*{_NAME}["']?[ \t]*[=: ][ \t]*["']?+(?!\$\{{\w+\}}["']?\s*$)([^\s"'=][^\s"']*).*\n?""",
    re.IGNORECASE | re.MULTILINE,
)


def without_passwords(text: str) -> str:
    text = _IN_ADDRESS.sub("", text)
    return _IN_XML.sub("", text) if _is_xml(text) else _IN_LINE.sub("", text)


def passwords_in(text: str) -> list[str]:
    found = []
    for login in _IN_ADDRESS.findall(text):
        password = login.partition(":")[2] or login
        found.append(password if len(password) >= SHORTEST else f"://{login}@")
    if _is_xml(text):
        return found + [value for _, value in _IN_XML.findall(text)]
    lines = (line for line in text.splitlines() if not line.lstrip().startswith(("#", ";")))
    return found + _IN_LINE.findall("\n".join(lines))


def _is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")
