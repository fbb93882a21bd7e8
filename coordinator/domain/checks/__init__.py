"""What check results mean."""
