"""Benchmarks. Each runs as `python -m benchmarks.NAME`, on one core unless it says otherwise."""

import os

for _variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(_variable, "1")
