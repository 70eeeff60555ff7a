"""The steps behind `srcnum-hw calibrate`."""
