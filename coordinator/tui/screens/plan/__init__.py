"""Reviewing and editing a plan."""
