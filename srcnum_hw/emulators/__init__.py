"""Pretend radios, fed by the simulator, that sit beneath the real client libraries."""
