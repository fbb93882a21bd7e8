import pytest

from coordinator.domain.patches.diff import parse_diff
from coordinator.domain.session.state import Candidate
from coordinator.tui.screens.patch.draft import Comment, ReviewDraft
from coordinator.tui.widgets.diff.rows import Place


class Version:
    def __init__(self, repo, base, text):
        self.commit = repo.commit({"new.py": text})
        self.files = parse_diff(repo.git("diff", base, self.commit) + "\n")


@pytest.mark.parametrize(("later", "line"), [("z\na\nb\n", 3), ("a\nc\n", None)])
def test_a_comment_follows_its_line_into_a_new_commit_or_else_stays_with_the_file(
    team, later, line
):
    journal, work, base = team.start().journal, Candidate("tax", 0, "tax-1"), team.repo.head
    first, second = Version(team.repo, base, "a\nb\n"), Version(team.repo, base, later)
    draft = ReviewDraft(journal, work)
    draft.look_at(first, first.files)
    draft.write(Comment("new.py", 2, "new", "b", "Why b?"))
    draft.look_at(second, second.files)
    assert ReviewDraft(journal, work).comment_at(Place("new.py", line)).text == "Why b?"


def test_a_comment_with_no_words_is_deleted(team):
    draft = ReviewDraft(team.start().journal, Candidate("tax", 0, "tax-1"))
    comment = Comment("new.py", 2, "new", "b", "Why b?")
    draft.write(comment)
    draft.write(comment._replace(text=""))
    assert draft.comments == []
