"""From a band's covariance and its count to compass bearings."""
