"""`python -m srcnum_hw` is the `srcnum-hw` command."""

from srcnum_hw.cli.main import main

if __name__ == "__main__":
    main()
