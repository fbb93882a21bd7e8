"""One adapter for each test runner. docs/runners.md says how to add one."""

from coordinator.workspace.checks.runners.base import Runner
from coordinator.workspace.checks.runners.cargo import Cargo
from coordinator.workspace.checks.runners.ctest import CTest
from coordinator.workspace.checks.runners.go import Go
from coordinator.workspace.checks.runners.jest import Jest
from coordinator.workspace.checks.runners.jvm import Gradle, Maven
from coordinator.workspace.checks.runners.node import Node
from coordinator.workspace.checks.runners.python import Python
from coordinator.workspace.checks.runners.tap import Tap

RUNNERS: list[type[Runner]] = [Python, Node, Jest, Tap, Go, Cargo, CTest, Maven, Gradle]
