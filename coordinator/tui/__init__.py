"""The Textual app: a client that reads a session's journal and leaves orders for its engine."""
