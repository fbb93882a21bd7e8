"""The detail pane: activity, tests, diff and brief of whatever is selected."""
