"""``python -m kmeansx``."""

from kmeansx._command import main

if __name__ == "__main__":
    main()
