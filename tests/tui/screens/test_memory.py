from coordinator.domain.memory import Note
from coordinator.journal.memory import Memory
from coordinator.workspace.git.locate import locate


async def test_notes_are_added_reworded_and_forgotten(fixed_session, watch):
    memory = Memory(locate(fixed_session.root).git_dir)
    memory.add(Note(text="Add tax (landed)\nDecided: [b]cents[/b]", by="reporter"))
    async with watch(fixed_session.mid_flight()) as user:
        await user.press("ctrl+r")
        await user.sees("Decided: [b]cents[/b]")
        await user.press("n", *"Tabs", "enter")
        await user.sees("1 of 30")
        await user.press("e", "!", "enter", "down", "d", "y")
        await user.until(lambda: memory.notes() == [Note(text="Tabs!")])
