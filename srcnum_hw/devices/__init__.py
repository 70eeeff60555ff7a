"""Radios. Each driver is imported only when it is opened."""
