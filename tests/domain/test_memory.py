import pytest

from coordinator.domain.errors import UsageError
from coordinator.domain.memory import MAX_NOTES, MAX_REPORTS, Note, texts_by, with_note


def notes(count, by="person"):
    return [Note(text=f"{by} {n}", by=by) for n in range(count)]


def test_the_persons_notes_come_first_and_are_kept_once():
    mine, reported = Note(text="Cents."), notes(1, "reporter")
    assert with_note(with_note(reported, mine), mine) == [mine, *reported]


def test_a_reworded_note_keeps_its_place_even_when_the_list_is_full():
    full = notes(MAX_NOTES)
    assert with_note(full, Note(text="New."), full[0]) == [Note(text="New."), *full[1:]]


@pytest.mark.parametrize(
    ("before", "text", "said"),
    [(0, "", "empty"), (0, "x" * 501, "limit is 500"), (MAX_NOTES, "More.", "Forget one first")],
)
def test_a_note_past_a_limit_is_refused(before, text, said):
    with pytest.raises(UsageError, match=said):
        with_note(notes(before), Note(text=text))


def test_a_new_report_displaces_the_oldest_and_none_of_the_persons():
    before = notes(MAX_NOTES) + notes(MAX_REPORTS, "reporter")
    after = with_note(before, Note(text="Latest.", by="reporter"))
    assert texts_by("person", after) == texts_by("person", before)
    assert texts_by("reporter", after) == [*texts_by("reporter", before)[1:], "Latest."]
