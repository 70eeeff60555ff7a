"""Accuracy on simulated scenes."""
