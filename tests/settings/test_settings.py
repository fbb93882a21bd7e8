import json

import pytest

from coordinator.domain.errors import UsageError
from coordinator.domain.input_limits import MAX_TASKS
from coordinator.settings.layers import load_settings, user_file
from coordinator.settings.plans import plan_as_yaml, read_plan
from tests.support.team import task


def personal(text):
    user_file().parent.mkdir(parents=True, exist_ok=True)
    user_file().write_text(text)


def test_each_source_wins_over_the_next(tmp_path, monkeypatch):
    def found(*layers):
        return load_settings(tmp_path, *layers).max_parallel

    assert found() == 4
    personal("max_parallel = 5")
    assert found() == 5
    (tmp_path / "coordinator.toml").write_text("max_parallel = 6")
    assert found() == 6
    assert found({}, {"max_parallel": 7}) == 7
    monkeypatch.setenv("COORDINATOR_MAX_PARALLEL", "8")
    assert found({}, {"max_parallel": 7}) == 8
    assert found({"max_parallel": "9"}) == 9


def test_guards_add_up_across_sources(tmp_path):
    personal('protect = "mine/**"')
    (tmp_path / "coordinator.toml").write_text("protect = []")

    assert load_settings(tmp_path, {"protect": ["more"]}).protect == ["mine/**", "more"]


@pytest.mark.parametrize(
    ("text", "checks"), [('["a", "b"]', ["a", "b"]), ("[ -f a ] && b", ["[ -f a ] && b"])]
)
def test_a_variable_holds_a_list_or_a_command(tmp_path, monkeypatch, text, checks):
    monkeypatch.setenv("COORDINATOR_CHECK", text)

    assert load_settings(tmp_path).check == checks


def test_the_model_follows_the_key_that_is_set(tmp_path, monkeypatch):
    assert load_settings(tmp_path).model is None
    monkeypatch.setenv("GEMINI_API_KEY", "x")
    assert load_settings(tmp_path).model.startswith("gemini/")


@pytest.mark.parametrize(
    "line",
    [
        'api_base = "http://127.0.0.1:1"',
        'agent = "claude"',
        'roles.reviewer.agent = "claude"',
        'sandbox = "none"',
        'allow = ["git push*"]',
        'notify = "say"',
        "budget_usd = 1000",
    ],
)
def test_a_repository_cannot_name_endpoints_or_programs_or_loosen_a_guard(tmp_path, line):
    personal(line)
    load_settings(tmp_path)
    user_file().rename(tmp_path / "coordinator.toml")

    with pytest.raises(UsageError, match=f"may not .*`{line.split()[0]}`"):
        load_settings(tmp_path)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"max_paralel = 2", "unknown key `max_paralel`. Did you mean `max_parallel`"),
        (b'max_parallel = "many"', "`max_parallel`: .*integer"),
        (b"budget_usd = inf", "`budget_usd`: .*finite"),
        (b"\ncheck = pytest", "line 2"),
        (b'protect = "[z-a].py"', "not a valid glob"),
        (b'protect = "^src/.*$"', "looks like a regular expression"),
        (b'mask = "acme_("', "not a usable regular expression"),
        (b'mask = "x*"', "matches empty text"),
        (b'copy = "**.env"', "not a path or glob"),
        (b"# caf\xe9", "not UTF-8"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, content, complaint):
    (tmp_path / "coordinator.toml").write_bytes(content)

    with pytest.raises(UsageError, match=f"coordinator.toml.*{complaint}"):
        load_settings(tmp_path)


PLANS = {
    "json": json.dumps(
        {"summary": "Café", "tasks": [task("no", "a.py")]}, indent=1, ensure_ascii=False
    ),
    "toml": 'summary = "Café"\n[[tasks]]\nid = "no"\ntitle = "Do no"\n'
    'description = "Make no work."\nscope = ["a.py"]\nacceptance = ["It works."]\n',
    "yaml": "summary: Café\ntasks:\n- id: no\n  title: Do no\n  description: Make no work.\n"
    "  scope: [a.py]\n  depends_on:\n  acceptance:\n  - It works.\n",
}


@pytest.mark.parametrize("kind", PLANS)
def test_a_plan_reads_the_same_in_any_format_as_people_save_it(tmp_path, kind):
    (saved := tmp_path / f"plan.{kind}").write_text(PLANS[kind], "utf-8-sig", newline="\r\n")
    plan = read_plan(saved)
    (again := tmp_path / "again.yaml").write_text(plan_as_yaml(plan))

    assert (plan.summary, plan.tasks[0].id, plan.tasks[0].scope) == ("Café", "no", ("a.py",))
    assert read_plan(again) == plan


@pytest.mark.parametrize(
    ("tasks", "complaint"),
    [
        ([task("a", "a.py", depends=["b"])], r"tasks\[0\].depends`. Did you mean `depends_on`"),
        ([task("a", "a.py")] * (MAX_TASKS + 1), f"at most {MAX_TASKS}"),
    ],
)
def test_a_wrong_plan_is_refused(tmp_path, tasks, complaint):
    (path := tmp_path / "plan.json").write_text(json.dumps({"summary": "", "tasks": tasks}))

    with pytest.raises(UsageError, match=complaint):
        read_plan(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plan.yaml", "tasks:\n- id: a\n  title: A\n  id: b\n"),
        ("plan.json", '{"tasks": [{"id": "a", "title": "A", "id": "b"}]}'),
    ],
)
def test_two_tasks_that_have_run_together_are_refused(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)

    with pytest.raises(UsageError, match=f"{name}: `id` is given 2 times"):
        read_plan(path)


def test_a_repositorys_role_settings_add_to_the_users(tmp_path):
    personal('roles.planner.model = "a/b"\nroles.reviewer.model = "a/c"')
    (tmp_path / "coordinator.toml").write_text('roles.reviewer.effort = "high"')
    roles = load_settings(tmp_path).roles

    assert (roles["planner"].model, roles["reviewer"].model, roles["reviewer"].effort) == (
        "a/b",
        "a/c",
        "high",
    )


def test_a_remembered_endpoint_never_serves_another_provider(tmp_path):
    remembered = {"model": "openai/a", "api_base": "http://127.0.0.1:1"}

    assert load_settings(tmp_path, {"model": "openai/b"}, remembered).api_base
    assert not load_settings(tmp_path, {"model": "anthropic/b"}, remembered).api_base


def test_a_flag_in_its_short_form_can_be_given_again_on_resume(tmp_path):
    flags = {"cluster": "tcp://127.0.0.1:1", "protect": "a"}

    assert load_settings(tmp_path, flags, flags).cluster.address == "tcp://127.0.0.1:1"


def test_yaml_aliases_work_until_they_add_up_past_the_size_limit(tmp_path):
    path = tmp_path / "plan.yaml"
    path.write_text(f"summary: &s Tax\ntasks: [{json.dumps(task('a', 'a.py'))}]\ndecisions: [*s]")
    assert read_plan(path).decisions == ["Tax"]

    lines = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    path.write_text(f"a0: &a0 [x]\n{''.join(lines)}summary: *a29")
    with pytest.raises(UsageError, match="aliases"):
        read_plan(path)
    path.write_text("summary: &s [*s]")
    with pytest.raises(UsageError, match="circle"):
        read_plan(path)
