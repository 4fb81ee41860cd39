"""``python -m fdkit``."""

from fdkit.cli import main

if __name__ == "__main__":
    main()
