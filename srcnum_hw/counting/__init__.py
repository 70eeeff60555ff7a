"""From a frame to a report."""
