"""Masking secrets in text, and putting them back where an edit quotes a mask."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from io import StringIO
from math import prod
from typing import Any, Literal, TypeVar, cast, get_args, get_origin
from urllib.parse import quote, unquote

from coordinator.domain.record import Record, Unmasked
from coordinator.domain.text import well_formed

SHORTEST = 8  # a shorter value would turn up in ordinary text
MOST_REPEATS = 100_000
TOO_SLOW = "hidden whole, since this `mask` pattern takes too long"

_MASK = re.compile(r"(\[secret:[0-9a-f]{6}\])")
# Each format starts with a literal, and any repeat that can fail is bounded: one linear scan.
_KEY = re.compile(
    r"""
      sk-(?<![aeiou]sk-)(?=[\w-]{0,40}?[A-Za-z0-9]{20})[\w-]+  # OpenAI, Anthropic; not "task-"
    | sk_(?:live|test)_[A-Za-z0-9]{20,} | rk_live_[A-Za-z0-9]{20,} | whsec_[A-Za-z0-9]{24,}
    | A(?:KIA|SIA)[A-Z0-9]{16}(?![A-Z0-9])
    | AIza[\w-]{35} | ya29\.[\w-]{30,} | GOCSPX-[\w-]{28}
    | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} | glpat-[\w-]{20,}
    | xox[abeprs]-\d[A-Za-z0-9-]{15,} | hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/\w{20,}
    | hf_[A-Za-z0-9]{34,} | gsk_[A-Za-z0-9]{40,} | xai-[A-Za-z0-9]{40,}
    | npm_[A-Za-z0-9]{36} | pypi-AgE[\w-]{50,} | SG\.[\w-]{22}\.[\w-]{43}
    | AGE-SECRET-KEY-1[A-Z0-9]{58}
    | eyJ[\w-]{10,200}\.eyJ[\w-]{10,}(?:\.[\w-]+)?
    """,
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----[BE])){0,12000}"
    r"(?:-----END)?"
)
# A key is masked line by line, so that line numbers and the marks of a diff stay as they are.
_KEY_LINE = re.compile(
    r"(?<!\\)[A-Za-z0-9](?:[A-Za-z0-9+/]{39,}=*|[A-Za-z0-9+/]{1,38}+=*(?=(?:\\n|\r?\n).{0,12}-----END))"
)
_SECRET_NAME = re.compile(
    r"(?:TOKEN|SECRETS?|PASSW(?:OR)?D|PASSPHRASE|APIKEY|CREDENTIALS?)(?:_|$)"
    r"|(?:^|_)(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK)(?:_|$)|_PWD?$"
    r"|(?:ACCESS|PRIVATE|SECRET|SIGNING|MASTER)KEY|(?<!BY)(?<!COM)(?<!ASK)PASS$"
)
_NAMES_A_FILE = re.compile(r"(?:FILE|PATH|DIR|SOCK|CREDENTIALS)$")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
# As in a connection string, a query or options: Server=db;Password=...
_PARAMETER = re.compile(
    r"(?i)(?:^|[;&?\s])[\w.-]{0,60}(?:password|passwd|pwd|secret|token|key|sig|signature)="
    r"""(?:"([^"]+)"|'([^']+)'|\{([^{}]+)\}|([^;&\s]+))"""
)
# Where a password stands in any text. Only one that looks random counts, unlike most in tests.
_IN_PLACE = re.compile(
    r"(?i)(://[^\s/:@]{0,100}:|[;&?](?:password|pwd|accountkey|sharedaccesskey|sig)="
    r"|authorization: (?:basic|bearer) )(?=[^\s@;&]{0,200}?\d)(?=[^\s@;&]{0,200}?[a-z])"
    r"""((?<=:)[\w+=.~%!*-]{12,200}(?=@)|(?<!:)[\w+/=.~%!*-]{12,})""",
    re.ASCII,
)
_PLACEHOLDER = re.compile(
    r"password|postgres|change(?:me|it)|disabled|required|localhost|development|not[-_]needed"
    r"|\$\{?\w+\}?",
    re.IGNORECASE,
)
# A word, a name, a number, a path or an address: masking these would garble ordinary code.
_PLAIN = re.compile(
    r"[A-Za-z_]{1,15}|[a-z]+(?:[./][a-z_]+)+|[\d.:]{1,15}|[.~]?/.*|[\w+]+://\S*|\$.*"
)


class Masker:
    """Hides the given values and patterns, and well-known key formats, each behind its own mask."""

    def __init__(self, values: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        self._patterns = list(map(_OwnPattern, patterns))
        self._values: set[str] = set()
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        """Hide these too, from now on."""
        lines = {line.strip() for value in values for line in value.splitlines()}
        known = [line for line in lines if len(line) >= SHORTEST and not line.startswith("-----")]
        # As it is, and as it stands in JSON or in a URL.
        self._values |= {
            spelling
            for line in known
            for spelling in (line, json.dumps(line)[1:-1], quote(line, safe="", errors="replace"))
        }
        # Masks come first so that they are left alone; a long value wins over one inside it.
        choices = [_MASK.pattern, *map(re.escape, sorted(self._values, key=len, reverse=True))]
        self._known = re.compile("|".join(choices))

    def mask(self, text: str) -> str:
        return self._mask(text, {})

    def secrets_in(self, text: str) -> dict[str, str]:
        """The secrets that `text` holds, by mask."""
        found: dict[str, str] = {}
        self._mask(text, found)
        return found

    def restore(self, text: str, source: str) -> str:
        """Turn the masks in `text` back into the secrets of `source`, the file being edited."""
        secrets = self.secrets_in(source) if has_mask(text) else {}

        def reveal(match: re.Match[str]) -> str:
            if match[0] not in secrets and match[0] not in source:
                raise ValueError(
                    f"{match[0]} stands for a secret that is not in this file, so it cannot be "
                    "written here. Read the value from the environment or its own file at run "
                    "time, or use an obvious placeholder."
                )
            return secrets.get(match[0], match[0])

        return _MASK.sub(reveal, text)

    def _mask(self, text: str, found: dict[str, str]) -> str:
        def mask_of(secret: str) -> str:
            if not secret or _MASK.fullmatch(secret):
                return secret
            digest = hashlib.sha256(secret.encode(errors="replace")).hexdigest()
            found[mask := f"[secret:{digest[:6]}]"] = secret
            return mask

        def hide(match: re.Match[str]) -> str:
            return mask_of(match[0])

        text = _KEY.sub(hide, self._known.sub(hide, text))
        text = _IN_PLACE.sub(lambda match: match[1] + mask_of(match[2]), text)
        text = _PRIVATE_KEY.sub(lambda block: _KEY_LINE.sub(hide, block[0]), text)
        for pattern in self._patterns:
            parts = _MASK.split(text)  # every second part is a mask, and stays whole
            parts[::2] = [pattern.hide(part, mask_of) for part in parts[::2]]
            text = "".join(parts)
        return text


class _OwnPattern:
    """One of the `mask` setting's. It may backtrack without end, so it runs against a clock."""

    def __init__(self, pattern: str) -> None:
        import regex  # unlike `re`, it can give up

        self._compiled, self._seconds = regex.compile(pattern), 1.0

    def hide(self, text: str, mask_of: Callable[[str], str]) -> str:
        """What it cannot search in time is hidden whole."""
        try:
            seconds = self._seconds + len(text) / 1_000_000
            return self._compiled.sub(
                lambda match: mask_of(match[0]), text, concurrent=False, timeout=seconds
            )
        except TimeoutError:
            self._seconds = 0.01  # or each later text would cost as much
            return f"{mask_of(text)} ({TOO_SLOW}: {self._compiled.pattern})"


def pattern_fault(pattern: str) -> str | None:
    """What is wrong with one of the person's own patterns."""
    import regex

    try:
        re.compile(pattern)
        # `regex` writes each counted repeat out in full.
        outer = prod(max(int(n), 1) for n in re.findall(r"[)\s]\{(\d+)", pattern))
        if outer * max(map(int, re.findall(r"\{(\d+)", pattern)), default=1) > MOST_REPEATS:
            return f"its counts, multiplied, are over {MOST_REPEATS:,}"
        return "it matches empty text" if regex.fullmatch(pattern, "", timeout=1) else None
    except (re.error, regex.error, OverflowError, RecursionError, TimeoutError) as error:
        return str(error)


def holds_private_key(text: str) -> bool:
    return any(_KEY_LINE.search(block[0]) for block in _PRIVATE_KEY.finditer(text))


def has_mask(text: str) -> bool:
    return _MASK.search(text) is not None


def is_secret_variable(name: str, value: str) -> bool:
    """Whether a variable is to be kept from commands, by its name or the look of its value."""
    has_format = any(pattern.search(value) for pattern in (_KEY, _PRIVATE_KEY, _IN_PLACE))
    return _has_secret_name(name) or has_format or bool(_passwords_in(value))


def secret_values(variables: Mapping[str, str]) -> list[str]:
    """What to mask among these variables: secrets, but not the paths of files that hold them."""
    values = [password for value in variables.values() for password in _passwords_in(value)]
    values += [
        value
        for name, value in variables.items()
        if _has_secret_name(name) and not (_NAMES_A_FILE.search(name) and value.startswith("/"))
    ]
    return [
        value for value in values if len(value) >= SHORTEST and not _PLACEHOLDER.fullmatch(value)
    ]


def env_file_values(text: str) -> list[str]:
    """What to mask of an env file: every value but those that plainly are no secret."""
    from dotenv.parser import parse_stream

    values: list[str] = []
    for entry in parse_stream(StringIO(text.removeprefix("\ufeff"))):
        name, _, written = entry.original.string.partition("=")
        # As it is written too, where that differs, or where another parser might read it.
        is_odd = entry.error or (entry.key and "\\" in written)
        for value in filter(None, [entry.value, written.strip().strip("\"'") if is_odd else None]):
            values += secret_values({entry.key or name.strip(): value})
            values += [] if len(value) < SHORTEST or _PLAIN.fullmatch(value) else [value]
    return list(dict.fromkeys(values))


def _passwords_in(value: str) -> list[str]:
    """Those in a URL or a connection string, as written and as a program would print them."""
    parameters = ("".join(spellings) for spellings in _PARAMETER.findall(value))
    real = (each for each in parameters if not (each[0] == "/" or _PLACEHOLDER.fullmatch(each)))
    found = [*_URL_PASSWORD.findall(value), *real]
    return list(dict.fromkeys([*found, *map(unquote, found)]))


def _has_secret_name(name: str) -> bool:
    # git refuses to run when one of its numbered GIT_CONFIG_KEY_n settings is missing.
    return bool(_SECRET_NAME.search(name.upper())) and not name.startswith("GIT_CONFIG_KEY_")


R = TypeVar("R", bound=Record)


def masked(record: R, masker: Masker) -> R:
    """With every text masked, but for the fields that are `Exact` or otherwise `Unmasked`."""

    def walk(value: Any, spared: Unmasked | None) -> Any:
        match value:
            case str():
                return well_formed(value if spared else masker.mask(value))
            case dict():
                but = spared.but if spared else ()
                return {k: walk(item, None if k in but else spared) for k, item in value.items()}
            case Record():
                marks = _marks(type(value))
                fields = {k: walk(item, spared or marks[k]) for k, item in vars(value).items()}
                return value if fields == vars(value) else value.model_copy(update=fields)
            case _ if type(value) in (list, tuple, set, frozenset):
                return type(value)(walk(item, spared) for item in value)
        return value

    return cast(R, walk(record, None))


@cache
def _marks(kind: type[Record]) -> dict[str, Unmasked | None]:
    fields = kind.model_fields.items()
    return {name: _mark_in(*field.metadata, field.annotation) for name, field in fields}


def _mark_in(*parts: object) -> Unmasked | None:
    """A word from a fixed set is no text either."""
    for part in parts:
        if isinstance(part, Unmasked):
            return part
        if get_origin(part) is Literal:
            return Unmasked()
        if mark := _mark_in(*get_args(part)[get_origin(part) is dict :]):  # a key is only a name
            return mark
    return None
