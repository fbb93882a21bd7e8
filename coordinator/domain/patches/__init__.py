"""What a diff means: its scope, its faults and its risk."""
