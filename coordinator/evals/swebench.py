"""SWE-bench's formats: instances in, predictions out."""

import json
import shlex
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from coordinator.evals.cases import Case
from coordinator.evals.records import CaseRecord
from coordinator.settings.documents import validated
from coordinator.settings.lines import read_lines

# The published sets hold each list as JSON inside a string.
Names = Annotated[list[str], BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v)]


class Instance(BaseModel):
    instance_id: str
    repo: str
    base_commit: str
    problem_statement: str
    patch: str = ""
    test_patch: str
    FAIL_TO_PASS: Names
    PASS_TO_PASS: Names = []


def read_instances(path: Path) -> list[Case]:
    """The clone of owner/name is expected beside the file, in owner/name."""
    return [_as_case(instance, path) for instance in read_lines(Instance, path)]


def prediction(record: CaseRecord) -> dict[str, object]:
    return {
        "instance_id": record.case,
        "model_name_or_path": record.label,
        "model_patch": record.patch or "",
        **({} if record.cost is None else {"cost_usd": record.cost}),
    }


def _as_case(instance: Instance, path: Path) -> Case:
    tests = [*instance.FAIL_TO_PASS, *instance.PASS_TO_PASS]
    files = sorted({name.partition("::")[0] for name in tests if ".py::" in name})
    fields = {
        "id": instance.instance_id,
        "goal": instance.problem_statement,
        "repository": str(path.parent / instance.repo),
        "commit": instance.base_commit,
        "tests": instance.test_patch,
        "grade": shlex.join(["python3", "-m", "pytest", *files]),
        "must_pass": tests,
        "reference": instance.patch,
    }
    return validated(Case, fields, f"{path}, instance {instance.instance_id}")
