"""A suite: a folder with one file a case, a SWE-bench instance file, or `starter`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.evals.cases import Case
from coordinator.evals.swebench import read_instances
from coordinator.settings.documents import read_document, validated

STARTER = Path(__file__).with_name("starter")


@dataclass(frozen=True)
class Suite:
    path: Path
    cases: list[Case]

    @property
    def name(self) -> str:
        return self.path.stem

    def only(self, ids: Sequence[str]) -> list[Case]:
        """With no ids, every case."""
        if unknown := set(ids) - {case.id for case in self.cases}:
            raise UsageError(f"The suite {self.name} has no case {min(unknown)!r}.")
        return [case for case in self.cases if not ids or case.id in ids]


def load_suite(name: str) -> Suite:
    path = STARTER if name == "starter" else Path(name).resolve()
    if not path.exists():
        raise UsageError(f"There is no suite {name}. Name a folder, a SWE-bench file or `starter`.")
    cases = list(map(_read_case, _case_files(path))) if path.is_dir() else read_instances(path)
    if not cases:
        raise UsageError(f"{name} holds no case. `coordinator eval mine {name}` makes some.")
    # Ids name folders, and some file systems ignore case.
    id, uses = Counter(case.id.lower() for case in cases).most_common(1)[0]
    if uses > 1:
        raise UsageError(f"{name} holds {uses} cases named {id!r}. Rename all but one.")
    return Suite(path, cases)


def write_case(case: Case, folder: Path) -> None:
    text = case.model_dump_json(indent=2, exclude={"id"}, exclude_defaults=True)
    (folder / f"{case.id}.json").write_text(text + "\n", encoding="utf-8")


def _case_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix in (".toml", ".json"))


def _read_case(path: Path) -> Case:
    case = validated(Case, {"id": path.stem} | read_document(path), path)
    if bool(case.repository) != bool(case.commit) or not (case.repository or case.files):
        raise UsageError(f"{path}: give `repository` and `commit`, or else `files`.")
    if not case.repository:
        return case
    try:
        repository = (path.parent / Path(case.repository).expanduser()).resolve()
    except (RuntimeError, ValueError) as error:
        raise UsageError(f"{path}: `repository` is no usable path. {error}") from None
    return case.model_copy(update={"repository": str(repository)})
