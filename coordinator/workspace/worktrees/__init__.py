"""The worktrees in which agents work and checks run."""
