"""One simulator for `--device sim`, the emulators, training, evaluation and tests."""
