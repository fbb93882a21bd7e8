"""Before a session is open: the first run, a new goal, the saved sessions."""
