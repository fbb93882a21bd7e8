"""Outside agents, over the Agent Client Protocol. `loop` is slow to import; `programs` is not."""
