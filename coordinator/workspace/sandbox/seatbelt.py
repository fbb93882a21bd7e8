"""macOS: a Seatbelt profile for sandbox-exec. In a profile the last rule that matches wins."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from coordinator.domain.command_policy import Confinement
from coordinator.workspace.sandbox.backend import Backend, Wrapped, supervised
from coordinator.workspace.sandbox.spec import SandboxSpec
from coordinator.workspace.sandbox.view import View

BASE = """(version 1)
(allow default)
(deny file-write* network* signal appleevent-send lsopen job-creation)
(allow signal (target same-sandbox))
(deny process-info* (target others))
(allow process-info* (target same-sandbox))
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))"""
OFFLINE = """(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc"))"""
ONLINE = """(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))"""
# Hidden paths keep their metadata: resolving a path looks at every folder above it.
RULES = {
    "hidden": "(deny file-read-data file-read-xattr file-write* network* {0})",
    "read": "(allow file-read-data file-read-xattr {0})\n(deny file-write* {0})",
    "write": "(allow file-read-data file-read-xattr file-write* network* {0})",
}


class Seatbelt(Backend):
    name = "seatbelt"
    gaps = ("the machine's loopback is shared", "this back end is untried")
    confinement = Confinement(files=True, network=True)

    @contextmanager
    def wrap(self, argv: Sequence[str], spec: SandboxSpec, view: View) -> Iterator[Wrapped]:
        # Paths go in as parameters, so that no name can be read as a rule.
        paths = [word for n, path in enumerate(view) for word in ("-D", f"PATH{n}={path}")]
        rules = [
            RULES[view[path]].format(f'(subpath (param "PATH{n}"))') for n, path in enumerate(view)
        ]
        profile = "\n".join([BASE, *rules, ONLINE if spec.network else OFFLINE])
        yield supervised(["/usr/bin/sandbox-exec", "-p", profile, *paths, "--", *argv], spec), ()
