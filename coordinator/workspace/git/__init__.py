"""The user's repository, through git."""
