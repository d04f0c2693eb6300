"""`python -m gumption` is the `gumption` command."""

from gumption.cli import main

if __name__ == "__main__":
    main()
