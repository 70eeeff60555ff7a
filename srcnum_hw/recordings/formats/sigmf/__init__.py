"""SigMF, read with the standard library: the `sigmf` package hashes and loads far too much."""

from srcnum_hw.recordings.formats.sigmf.files import read as read
