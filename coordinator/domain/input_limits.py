"""Sizes past which input is refused. Each lies well above real use."""

MAX_TASKS = 2_000
MAX_CANDIDATES = 8
MAX_GOAL_CHARS = 100_000
MAX_FILE_BYTES = 5_000_000  # a settings, plan or goal file, or an attachment
MAX_PATCH_FILES = 2_000
MAX_PATCH_CHARS = 5_000_000
MAX_KEPT_BYTES = 100_000_000  # of the files that a patch leaves out
