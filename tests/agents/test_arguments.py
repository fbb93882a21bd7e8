import json

import pytest

from coordinator.agents.permissions import Refused
from coordinator.agents.submit import parsed
from coordinator.agents.tools.arguments import as_meant
from coordinator.agents.tools.files import EditFile, ReadFile
from coordinator.agents.tools.shell import Run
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
            ReadFile,
            {"filePath": "a.py", "offset": 3, "limit": 5},
            {"path": "a.py", "start": 3, "lines": 5},
        ),
        (
            Run,
            {"command": ["bash", "-lc", "ls -a"], "description": "Lists."},
            {"command": "bash -lc 'ls -a'"},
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


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "array", "items": [{"type": "integer"}, {"type": "string"}]}, [1, "a"]),
        ({"type": "array", "items": True}, [1]),
        ({"type": ["string", "null"]}, None),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, None),
    ],
)
def test_what_an_mcp_servers_schema_allows_is_kept(schema, value):
    assert as_meant({"a": value}, {"type": "object", "properties": {"a": schema}}) == {"a": value}


@pytest.mark.parametrize("sent", [{"summary": "s", "risks": '["a", '}, {"summary": None}])
def test_any_other_is_named(sent):
    with pytest.raises(Refused, match="Nothing was done"):
        parsed(Delivery, json.dumps(sent))
