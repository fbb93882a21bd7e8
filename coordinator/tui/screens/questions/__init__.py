"""Asking about the code, a plan or a patch, and reading the answer."""
