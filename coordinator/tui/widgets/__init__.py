"""What the screens are drawn with. A widget knows nothing of the screen that it is on."""
