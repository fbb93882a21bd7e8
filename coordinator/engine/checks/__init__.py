"""Where and when the checks run."""
