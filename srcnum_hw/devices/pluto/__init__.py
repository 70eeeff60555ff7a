"""The two-receiver Pluto, its clones, and the FMComms2, 3 and 5."""
