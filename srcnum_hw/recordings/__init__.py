"""Recordings: a reader for each format, one way to cut them into frames, and a SigMF writer."""
