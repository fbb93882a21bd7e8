"""Replays real commits through the risk rules, to count false alarms."""
