"""docs/commands.md names every command and flag, and no others."""

import typer

from coordinator.cli.app import app
from coordinator.domain.session.plan import Task, plan_faults
from coordinator.settings.plans import read_plan
from tests.docs.pages import DOCS, code_in, examples, rows, text_of

PAGE = DOCS / "commands.md"


def commands(command=None, words=()):
    """By the name that the page uses. A group, such as `eval`, counts only as its commands."""
    command = command or typer.main.get_command(app)
    inner = getattr(command, "commands", {})
    found = {} if inner and words else {" ".join(words) or "coordinator": command}
    for name, each in inner.items():
        found |= commands(each, (*words, name))
    return found


def test_the_commands_are_the_parsers():
    usages = (code_in(row["Command"])[0].split() for row in rows(PAGE, "Command"))
    listed = [" ".join(word for word in words if word.islower()) for words in usages]
    assert sorted(listed) == sorted(commands().keys() - {"coordinator"})


def test_each_commands_flags_are_the_parsers():
    known = commands()
    real = {
        (name, flag)
        for name, command in known.items()
        for option in command.params
        if option.param_type_name == "option"
        for flag in (*option.opts, *option.secondary_opts)
    }
    real |= {
        (name, flag) for name in known for flag in app.info.context_settings["help_option_names"]
    }
    listed = {
        (name, usage.split()[0])
        for row in rows(PAGE, "Flag")
        for name in (known if text_of(row["Of"]) == "all" else code_in(row["Of"]))
        for usage in code_in(row["Flag"])
    }
    assert listed == real


def test_the_example_plan_is_valid_and_the_other_keys_of_a_task_are_listed(tmp_path):
    (example,) = examples(PAGE, "yaml")
    (file := tmp_path / "plan.yaml").write_text(example, encoding="utf-8")
    plan = read_plan(file)
    assert not plan_faults(plan, ["executor"], {})
    listed = {text_of(row["Key"]) for row in rows(PAGE, "Key")}
    assert listed | plan.tasks[0].model_fields_set == set(Task.model_fields)
