"""Reviewing patches: one at a time, a batch, or the candidates for one task."""
