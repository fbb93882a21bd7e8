"""The commands that start or continue work."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from coordinator.cli.options import flags_of, location_of, session_of, show, standing_answers
from coordinator.client.checks import CHANGEABLE, change_of
from coordinator.client.mentions import Words, spelled_out
from coordinator.client.session import Session
from coordinator.domain.errors import UsageError
from coordinator.domain.session.requests import Standing
from coordinator.workspace.git.locate import Location
from coordinator.workspace.git.repository import Repository

Goal = Annotated[str | None, typer.Argument(help="What the team should do.", show_default=False)]
GoalFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Read the goal from a file; - is standard input."),
]
Issue = Annotated[
    int | None, typer.Option(metavar="N", help="Read the goal from this issue, through gh or glab.")
]
PlanFile = Annotated[
    Path | None,
    typer.Option(
        "--plan", metavar="FILE", help="A JSON, TOML or YAML plan, in place of the planner's."
    ),
]
Attach = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="A screenshot or a log. Repeatable.")
]
Solo = Annotated[
    bool, typer.Option("--solo", help="A small job: one executor, with no planner or reporter.")
]
IncludeUncommitted = Annotated[
    bool,
    typer.Option("--include-uncommitted", help="Start from your files as they are, new ones too."),
]
FollowUp = Annotated[
    bool, typer.Option("--follow-up", help="Give the agents the latest `ask` conversation.")
]
Approve = Annotated[
    list[str] | None,
    typer.Option(metavar="LIST", help="Standing answers, of: plan,patch,high-risk,land."),
]


def home(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        from importlib.metadata import version as version_of

        show(f"coordinator {version_of('coordinator')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        _require_terminal()
        session = session_of(context) if "session" in context.meta else None
        open_app(location_of(context), session, flags_of(context), [])


def start(
    context: typer.Context,
    goal: Goal = None,
    goal_file: GoalFile = None,
    issue: Issue = None,
    plan: PlanFile = None,
    attach: Attach = None,
    approve: Approve = None,
    solo: Solo = False,
    include_uncommitted: IncludeUncommitted = False,
    follow_up: FollowUp = False,
) -> None:
    """Open the app on a new session."""
    standing = standing_answers(approve)
    location = location_of(context)
    _require_terminal()
    session = _new_session(
        context, goal, goal_file, issue, plan, attach, solo, include_uncommitted, follow_up
    )
    open_app(location, session, flags_of(context), standing)


def resume(
    context: typer.Context,
    goal: Goal = None,
    approve: Approve = None,
    solo: Solo = False,
    include_uncommitted: IncludeUncommitted = False,
) -> None:
    """Open the app on a saved or running session. A finished one takes a further goal."""
    session, flags, standing = session_of(context), flags_of(context), standing_answers(approve)
    if session.engine_alive and (flags.keys() - set(CHANGEABLE) or standing):
        raise UsageError("Its engine is running, so new flags cannot reach it. Run `stop` first.")
    _require_terminal()
    session = _continued(session, _goal(location_of(context), goal), solo, include_uncommitted)
    _change_checks(context, session)
    open_app(location_of(context), session, flags_of(context), standing)


def run(
    context: typer.Context,
    goal: Goal = None,
    goal_file: GoalFile = None,
    issue: Issue = None,
    plan: PlanFile = None,
    attach: Attach = None,
    approve: Approve = None,
    solo: Solo = False,
    include_uncommitted: IncludeUncommitted = False,
    follow_up: FollowUp = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue a session.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print events as JSON Lines.")] = False,
) -> None:
    """Work in the foreground. Exits 0 when done, 1 when work failed, 3 when it needs you."""
    from coordinator.cli.output.progress import run_with_progress

    standing = standing_answers(approve)
    if resume and (plan or attach):
        raise UsageError("--resume takes no plan and no attachment. Start a new session for them.")
    if resume and follow_up:
        raise UsageError("A session remembers its own conversation. Give --resume or --follow-up.")
    if resume:
        further = _goal(location_of(context), goal, goal_file, issue)
        session = _continued(session_of(context), further, solo, include_uncommitted, issue)
        _change_checks(context, session)
    else:
        session = _new_session(
            context, goal, goal_file, issue, plan, attach, solo, include_uncommitted, follow_up
        )
    raise typer.Exit(run_with_progress(session, flags_of(context), standing, json))


def feedback(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print it.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Also what was brought before.")] = False,
) -> None:
    """Bring the pull request's failed checks and open review comments back as a follow-up."""
    from coordinator.client.feedback import add_feedback, read_feedback

    session = session_of(context)
    found = read_feedback(session.state, again=again)
    if found.warning:
        show(found.warning)
    if not (remarks := found.remarks):
        checks = "" if found.warning else "no new failed check and "
        show(f"The pull request has {checks}no new open comment.")
    elif dry_run:
        show("\n\n".join(f"{it.title}:\n{textwrap.indent(it.text, '  ')}" for it in remarks))
    else:
        taken = add_feedback(session.folder, remarks)
        show("\n".join(f"- {remark.title}" for remark in taken))
        if left := len(remarks) - len(taken):
            show(f"{left} more will come with the next `feedback`.")
        show("The planner gets these on `coordinator resume` or `coordinator run --resume`.")


def demo(
    context: typer.Context,
    headless: Annotated[
        bool, typer.Option("--headless", help="No app: approve every request.")
    ] = False,
) -> None:
    """The whole job on a sample repository, with scripted replies. Needs no key."""
    from coordinator.demo import create_demo

    if headless:
        from coordinator.cli.output.progress import run_approving_everything

        raise typer.Exit(run_approving_everything(create_demo()))
    _require_terminal()
    session = create_demo()
    open_app(session.repository.location, session, {}, [])


def _new_session(
    context: typer.Context,
    goal: str | None,
    goal_file: Path | None,
    issue: int | None,
    plan: Path | None,
    attach: list[Path] | None,
    solo: bool,
    include_uncommitted: bool,
    follow_up: bool,
) -> Session:
    from coordinator.client.create import create_session
    from coordinator.client.questions import latest_conversation
    from coordinator.settings.plans import read_plan
    from coordinator.settings.repository_files import confined

    if solo and plan:
        raise UsageError("--solo has no plan. Give --solo or --plan, not both.")
    location = location_of(context)
    text, files = _goal(location, goal, goal_file, issue) or Words("", [])
    return create_session(
        location,
        text,
        flags_of(context),
        plan=read_plan(confined(location.root, plan)) if plan else None,
        attachments=attach or (),
        mentioned=files,
        solo=solo,
        include_uncommitted=include_uncommitted,
        issue=issue,
        earlier=latest_conversation(location) if follow_up else (),
    )


def _continued(
    session: Session,
    goal: Words | None,
    solo: bool,
    include_uncommitted: bool,
    issue: int | None = None,
) -> Session:
    if goal is None and (solo or include_uncommitted):
        raise UsageError("That flag needs a goal. A session goes on as it was started.")
    if goal is None:
        return session
    from coordinator.client.goals import add_goal

    return add_goal(session.folder, goal.text, solo, include_uncommitted, issue, goal.files)


def _change_checks(context: typer.Context, session: Session) -> None:
    """These flags become an order, so they leave those that go to the engine."""
    flags = {key: context.meta.pop(key) for key in CHANGEABLE if key in context.meta}
    if not session.state.end and (order := change_of(session.state, flags)):
        session.send(order)


def _goal(
    location: Location, goal: str | None, goal_file: Path | None = None, issue: int | None = None
) -> Words | None:
    """None if no goal was given. Others may have written a file or an issue, so those stay text."""
    typed = spelled_out(location.root, goal or "")
    if not goal_file and issue is None:
        return None if goal is None else typed
    from coordinator.settings.documents import read_text
    from coordinator.settings.repository_files import confined
    from coordinator.workspace.forges.choose import read_issue

    if goal_file and goal:
        raise UsageError("Give the goal as an argument or with --goal-file, not both.")
    parts = [
        read_issue(Repository(location), issue) if issue is not None else None,
        read_text(confined(location.root, goal_file)) if goal_file else typed.text,
    ]
    return Words("\n\n".join(filter(None, parts)), typed.files)


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The app needs a terminal. Without one, use `coordinator run`.")


def open_app(
    location: Location, session: Session | None, flags: dict[str, Any], standing: list[Standing]
) -> None:
    from coordinator.tui.app import CoordinatorApp

    app = CoordinatorApp(location, session, flags, standing)
    if message := app.run_to_the_end():
        show(message)
    if app.return_code:
        raise SystemExit(app.return_code)
