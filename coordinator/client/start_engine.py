"""Starting a session's engine apart from the terminal."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from coordinator.client.session import Session
from coordinator.domain.session.requests import Standing


def launch_engine(
    session: Session, flags: Mapping[str, Any] = {}, standing: Sequence[Standing] = ()
) -> subprocess.Popen[bytes]:
    """It lives while there is work, or while an app announces itself on `viewers_lock`.

    It exits with 2 if it cannot start, and `folder.engine_output` then says why.
    """
    options = json.dumps({"flags": dict(flags), "standing": list(standing)})
    with session.folder.engine_output.open("wb") as output:
        return subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "coordinator.cli.engine",
                str(session.folder.path),
                options,
            ],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
