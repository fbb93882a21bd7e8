import json

import pytest

from coordinator.agents.permissions import Refused
from coordinator.agents.submit import parsed
from coordinator.agents.tools.files import EditFile, ReadFile
from coordinator.domain.submissions import Delivery, Review

FINDING = {"path": "a.py", "line": 1, "message": "No."}


@pytest.mark.parametrize(
    ("contract", "sent", "meant"),
    [
        (Delivery, {"summary": "[1]", "risks": '["a"]'}, {"summary": "[1]", "risks": ["a"]}),
        (
            Delivery,
            {"summary": "s", "risks": "a", "not_covered": None},
            {"summary": "s", "risks": ["a"]},
        ),
        (
            ReadFile,
            {"file_path": "a.py", "start": "3", "lines": None},
            {"path": "a.py", "start": 3},
        ),
        (
            EditFile,
            {"path": "a", "old_string": "b", "new_string": "c"},
            {"path": "a", "old": "b", "new": "c"},
        ),
        (
            Review,
            {"verdict": "approve", "summary": "s", "findings": [json.dumps(FINDING)]},
            {"verdict": "approve", "summary": "s", "findings": [FINDING]},
        ),
    ],
)
def test_a_slip_whose_meaning_is_plain_is_forgiven(contract, sent, meant):
    assert parsed(contract, json.dumps(sent)) == contract.model_validate(meant)


@pytest.mark.parametrize("sent", [{"summary": "s", "risks": '["a", '}, {"summary": None}])
def test_any_other_is_named(sent):
    with pytest.raises(Refused, match="Nothing was done"):
        parsed(Delivery, json.dumps(sent))
