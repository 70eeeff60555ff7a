"""Blind separation of the transmitters that were counted."""

# The first is the default for recordings. The rest are the natural gradient's step-size rules.
METHODS = ("batch", "sala", "ala", "cla")
