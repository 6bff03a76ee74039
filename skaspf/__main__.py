"""``python -m skaspf`` runs the command line."""

from skaspf.cli import main

if __name__ == "__main__":
    main()
