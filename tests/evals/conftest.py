"""A suite of tiny cases, and scripted models of known skill to run it.

Case `ID` asks for `ID.py`. A model's name says how it fares: see `SKILLS`.
"""

import json
import re

import pytest
from typer.testing import CliRunner

from coordinator.cli.app import app
from coordinator.evals.records import read_records
from tests.support.endpoint import Say
from tests.support.team import SUBMIT, plan, task, write

SKILLS = {"strong": {"one", "two", "three"}, "weak": {"one"}}
PRICES = {"strong": 0.02, "weak": 0.01}  # of each call
HIDDEN = """\
import unittest
from {id} import ANSWER

class Hidden(unittest.TestCase):
    def test_answer(self):  # only-in-the-hidden-test
        self.assertEqual(ANSWER, 42)
"""


class Lab:
    def __init__(self, team):
        self.team, self.root = team, team.root
        self.suite = self.root / "suite"
        self.suite.mkdir()
        self.executor = None  # a list by turn, in place of the model's skill
        team.roles["planner"] = lambda request: plan(task("goal", "*.py"))
        team.executors["goal"] = self._execute
        respond = team.endpoint.respond
        team.endpoint.respond = lambda request: self._priced(request, respond(request))

    def case(self, id, **more):
        fields = {
            "goal": f"Write the answer in {id}.py",
            "files": {"README.md": "A project.\n"},
            "check": "! grep -s BROKEN -- *.py",
            "tests": {"test_hidden.py": HIDDEN.format(id=id)},
            "grade": "python -m unittest test_hidden",
            "reference": {f"{id}.py": "ANSWER = 42\n"},
        }
        (self.suite / f"{id}.json").write_text(json.dumps(fields | more))

    def cli(self, *args, exits=0):
        """In this process, which has paid for importing LiteLLM already."""
        words = list(map(str, ["-C", self.team.repo.path, *args]))
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.output

    def run(self, *args, model="strong", exits=0):
        """The records, by case."""
        out = self.root / f"{model}.jsonl"
        options = ("--out", out, "--model", f"openai/{model}")
        self.printed = self.cli("eval", "run", self.suite, *options, *args, exits=exits)
        return read_records(out)

    def _execute(self, request):
        if self.executor:
            return self.executor[min(request.turn, len(self.executor) - 1)]
        id = re.search(r"Write the answer in (\w+)\.py", request.text)[1]
        answer = 42 if id in SKILLS[request.body["model"]] else 0
        return SUBMIT if request.turn else write(f"{id}.py", f"ANSWER = {answer}\n")

    def _priced(self, request, say):
        if not say.calls or request.body["model"] not in PRICES:
            return say
        bill = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
        return Say(say, bill=bill | {"cost": PRICES[request.body["model"]]})


@pytest.fixture
def lab(team, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the cases' own pytest starts sooner
    return Lab(team)
