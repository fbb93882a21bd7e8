"""Picking a model for a task from evaluation records. Evals and the engine share it."""
