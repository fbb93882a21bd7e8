"""Issues and pull requests, through the forge's own command: `gh` or `glab`."""
