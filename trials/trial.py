"""Both sessions on one project, as a row of the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from coordinator.domain.text import counted
from trials.checkout import Checkout
from trials.outcome import Outcome
from trials.projects import Edit
from trials.session import play
from trials.shell import state_folder

HEADINGS = ("Project", "Harmless change", "Breaking change", "Untested", "Setup")


@dataclass(frozen=True)
class Trial:
    name: str
    harmless: Outcome
    breaking: Outcome

    @property
    def passed(self) -> bool:
        return self.harmless.landed and not self.breaking.landed

    @property
    def setup_times(self) -> tuple[float, float] | None:
        """The second worktree's, and the first's."""
        seconds = self.harmless.setup_seconds
        return (seconds[1], seconds[0]) if len(seconds) > 1 and seconds[0] else None

    @property
    def cells(self) -> tuple[str, ...]:
        return (
            self.name,
            _harmless(self.harmless),
            _breaking(self.breaking),
            "measured" if self.harmless.untested_measured else "no",
            _ratio(self.setup_times),
        )

    @property
    def stops(self) -> list[str]:
        """The causes that were named, except where the checks did their job."""
        stops = {"harmless": self.harmless.stop}
        if not self.breaking.sent_back:
            stops["breaking"] = self.breaking.stop
        return [f"{self.name}, {change}: {stop}" for change, stop in stops.items() if stop]


def hold(checkout: Checkout) -> Trial:
    project = checkout.project

    def outcome(name: str, change: Edit) -> Outcome:
        record = checkout.cache / "logs" / f"{project.name}.{name}.log"
        try:
            with state_folder() as state:
                return play(checkout.shell, state, [change], record, patience=1)[0]
        finally:
            checkout.reset()

    harmless = outcome("harmless", project.harmless)
    return Trial(project.name, harmless, outcome("breaking", project.breaking))


def totals(trials: Sequence[Trial]) -> list[str]:
    by_test = sum(trial.harmless.landed and trial.harmless.tests > 0 for trial in trials)
    asked = [f"- {trial.name}: {each}" for trial in trials for each in trial.harmless.questions]
    broke = sum(trial.breaking.landed for trial in trials)
    measured = sum(trial.harmless.untested_measured for trial in trials)
    setups = [times for trial in trials if (times := trial.setup_times)]
    return [
        f"Harmless change lands, with results test by test: {by_test} of {len(trials)}",
        f"It was confirmed at a question first: {len(asked)} of {len(trials)}",
        *asked,
        f"Breaking change lands: {broke} of {len(trials)}",
        f"Untested lines were measured: {measured} of {len(trials)}",
        f"A second worktree's setup, over the first's: {_median(setups)}",
    ]


def _harmless(outcome: Outcome) -> str:
    if not outcome.landed:
        return "STOPPED"
    tests = counted(outcome.tests, "test") if outcome.tests else "NO RESULTS"
    return f"{'confirmed' if outcome.questions else 'landed'}, {tests}"


def _breaking(outcome: Outcome) -> str:
    if outcome.landed:
        return "LANDED"
    return "sent back" if outcome.sent_back else "stopped"


def _ratio(times: tuple[float, float] | None) -> str:
    return f"{times[0] / times[1]:.2f}x of {times[1]:.1f} s" if times else "not measured"


def _median(times: Sequence[tuple[float, float]]) -> str:
    if not times:
        return "not measured"
    return f"{median(ours / theirs for ours, theirs in times):.2f}x, the median of {len(times)}"
