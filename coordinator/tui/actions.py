"""The one table behind keys, footer, command palette, help and docs/keys.md."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from coordinator.domain.errors import UsageError
from coordinator.tui.action import Action
from coordinator.tui.decisions import actions as decisions

# The scopes whose keys are live on each screen.
SCREENS = {
    "welcome": ("welcome", "doorway", "app"),
    "home": ("home", "doorway", "app"),
    "main": ("main", "task", "detail", "app"),
    "timeline": ("dialog", "app"),
    "patch": ("decide", "patch", "diff", "sheet", "app"),
    **{name: ("decide", name, "sheet", "app") for name in ("plan", "command", "land")},
    **{name: (name, "diff", "sheet", "app") for name in ("batch", "candidates")},
    "diff": ("diff", "sheet", "app"),
    **{name: (name, "dialog") for name in ("prompt", "form", "limits", "confirm", "quit")},
}
APPROVING = ("approve", "remember", "pull_request", "yes")
TITLES = {
    "welcome": "First run",
    "home": "Home",
    "doorway": "Before a session is open",
    "main": "The session",
    "task": "The selected task",
    "detail": "The detail pane",
    **decisions.TITLES,
    "prompt": "Text prompts",
    "limits": "Limits",
    "confirm": "Confirmations",
    "quit": "Quitting",
    "dialog": "Dialogs",
    "app": "Everywhere",
}

# The order is the footer's. No key that decides a request (a, r, x, y) is bound on the main
# screen: pressed once too often, it must do nothing.
# fmt: off
ACTIONS = [
    Action("welcome.go_on", "enter", "Continue", "Use the selected model", True, priority=True),
    Action("welcome.switch", "tab", "Model or check", "Move between the model and the check", True),
    Action("home.start", "enter", "Start", "Start on the goal, or open the selected session",
           True, priority=True),
    Action("home.newline", "ctrl+j,shift+enter", "New line", "Begin a new line of the goal", True),
    Action("home.switch", "tab", "Saved sessions", "Move between the goal and the sessions", True),
    Action("doorway.demo", "ctrl+o", "Demo", "Try the demo, which needs no key", True),

    Action("main.resume", "s", "Resume", "Start the engine again, after a pause or a crash", True),
    Action("main.open", "enter", "Open", "Open the request or the detail; there, fold output",
           True),
    Action("main.back", "escape", "Back", "Return to the list, or clear the filter", True),
    Action("main.next", "n", "Next needing you", "Open the next request that waits", True),
    Action("main.batch", "b", "Batch", "List the green low-risk patches, to approve them at once",
           True),
    Action("detail.follow", "f", "Follow", "Go to the end of the log, and stay there", True),
    Action("detail.earlier", "comma", "Earlier", "Go to the search's previous match", True),
    Action("detail.later", "full_stop", "Later", "Go to the search's next match", True),
    Action("task.message", "m", "Message", "Tell the agent something, to read at its next step",
           True),
    Action("task.pause", "p", "Pause", "Pause the task, or let it go on", True),
    Action("task.retry", "T", "Retry", "Start the task again, with a fresh executor"),
    Action("task.cancel", "C", "Cancel", "Give the task up; what depends on it is blocked"),
    Action("task.undo", "U", "Undo", "Take a merged task and its dependents off the branch"),
    Action("main.find", "/", "Find", "Filter the tasks; in the detail pane, search the log", True),
    Action("main.fold", "z", "Fold finished", "Fold or unfold the finished chains of tasks"),
    Action("main.timeline", "t", "Timeline", "Show who worked when, and where the time went", True),
    Action("main.report", "o", "Report", "Read the report as it stands"),
    Action("main.facts", "i", "Facts", "Show the whole goal, the branch and the sandbox's gaps"),
    Action("main.limits", "L", "Limits", "Change the parallelism and the budget"),
    Action("main.stop", "S", "Pause session", "Pause the whole session"),
    Action("main.home", "H", "Home", "Leave for another goal or session; work under way goes on"),

    Action("detail.activity", "1", "Activity", "Show what the agent says and does, as it streams"),
    Action("detail.tests", "2", "Tests", "Show the latest checks, test by test, failures first"),
    Action("detail.diff", "3", "Diff", "Show the worktree's changes, as the agent makes them"),
    Action("detail.brief", "4", "Brief", "Show what the task is to do, and what it may change"),
    Action("detail.candidate", "w", "Next candidate", "Show the next competing executor", True),
    Action("detail.copy", "c", "Copy", "Copy the line and its output, or the diff, or the brief"),

    *decisions.ACTIONS,

    Action("prompt.send", "enter", "Send", "Send the text", True, priority=True),
    Action("prompt.newline", "ctrl+j,shift+enter", "New line", "Begin a new line", True),
    Action("limits.apply", "enter", "Apply", "Apply the limits at once", True, priority=True),
    Action("limits.next_field", "tab", "Next field", "Go to the next field", True),
    Action("confirm.yes", "y", "Yes", "Go ahead", True),
    Action("quit.pause", "p", "Pause and quit", "Stop the agents until you resume", True),
    Action("quit.detach", "k", "Keep working and quit", "Quit, while the agents work on", True),
    Action("dialog.close", "escape", "Back", "Close it, changing nothing", True),

    Action("app.commands", "ctrl+p", "Commands", "Search this screen's actions by name"),
    Action("app.theme", "ctrl+t", "Theme", "Switch between dark and light"),
    Action("app.help", "?,f1", "Help", "List this screen's keys", True),
    Action("app.quit", "q,ctrl+q", "Quit", "Leave the app", True),
]
# fmt: on


def actions_in(scopes: Collection[str], keys: Mapping[str, str] = {}) -> list[Action]:
    """In the table's order, with the keys that the person chose."""
    found = (action for action in ACTIONS if action.scope in scopes)
    return [action._replace(keys=keys.get(action.id, action.keys)) for action in found]


def check_keys(keys: Mapping[str, str]) -> None:
    ids = [action.id for action in ACTIONS]
    for id, chosen in keys.items():
        if id not in ids:
            guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(id, ids, 1))
            raise UsageError(f"`keys`: there is no action {id!r}.{guess} docs/keys.md lists them.")
        if not all(map(str.strip, chosen.split(","))):
            raise UsageError(f'`keys`: {id!r} needs key names, such as "g" or "g,ctrl+g".')
    # A decision returns to the main screen, where a repeat of its key must do nothing.
    groups = [*SCREENS.values(), (*SCREENS["main"], "decide", "confirm")]
    for action in (a for a in actions_in(TITLES, keys) if a.id in keys):
        if action.name in APPROVING and "enter" in action.key_names:
            raise UsageError(f"`keys`: Enter never approves. Give {action.id!r} another key.")
        neighbours = {scope for group in groups if action.scope in group for scope in group}
        for other in actions_in(neighbours, keys):
            if other != action and (both := set(action.key_names) & set(other.key_names)):
                clash = f"{action.id!r}: {both.pop()!r} is also the key of {other.id!r}"
                raise UsageError(f"`keys`: {clash}. Give one of them another.")


def shown(key: str) -> str:
    """The first of an action's keys, as people write it."""
    first = key.split(",")[0].strip()
    return {"escape": "esc", "full_stop": ".", "comma": ","}.get(first, first)
