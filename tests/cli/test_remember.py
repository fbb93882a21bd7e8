from tests.support.team import KEY


def test_notes_are_added_reworded_and_forgotten_by_number(team):
    team.repo.commit({"coordinator.toml": 'mask = ["TILL-[0-9]+"]\n'})
    assert "TILL-4711" not in team.cli("remember", f"The keys are {KEY} and TILL-4711.")
    team.cli("remember", "Money is in cents.")
    assert KEY not in team.cli("remember", "--replace", "2", "Money is in whole cents.")
    assert team.cli("remember", "--forget", "1").endswith("  1. Money is in whole cents.\n")
    assert "There is no note 0" in team.cli("remember", "--forget", "0", exits=2)
    assert team.repo.git("status", "--porcelain", "--ignored") == ""
