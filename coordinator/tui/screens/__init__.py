"""The screens and dialogs. `base` is what they share."""
