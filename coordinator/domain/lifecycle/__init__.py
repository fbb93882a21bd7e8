"""How a session moves on: its phases, what runs next, and what each order and answer does."""
