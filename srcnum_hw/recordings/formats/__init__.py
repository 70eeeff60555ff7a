"""A module for each file format. Each has `read(paths, hints)`, which gives a list of tracks."""
