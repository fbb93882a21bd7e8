"""What a journal says, summed up: the report, and counts by role and model."""
