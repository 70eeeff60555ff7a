"""Checks of this computer, each with the cause and the remedy of what it finds."""
