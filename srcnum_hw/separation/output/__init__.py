"""The files that `srcnum-hw separate` writes."""
