"""A KrakenSDR as each of its three routes presents it."""
