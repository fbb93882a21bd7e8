"""The Textual app: a client that reads a session's journal and leaves orders for its engine."""

import gc
from collections.abc import Mapping, Sequence
from typing import Any

from coordinator.client.session import Session
from coordinator.domain.session.requests import Standing
from coordinator.workspace.git.locate import Location


def run_app(
    location: Location,
    *,
    session: Session | None = None,
    flags: Mapping[str, Any] = {},
    standing: Sequence[Standing] = (),
) -> str | None:
    """Opens on `session`, or else on Home. Returns what to print afterwards."""
    gc.disable()  # start-up makes no garbage, yet looking for some takes a tenth of its time
    from coordinator.tui.app import CoordinatorApp

    app = CoordinatorApp(location, session, flags, standing)
    exit_message = app.run()
    if app.return_code:
        raise SystemExit(app.return_code)
    return exit_message
