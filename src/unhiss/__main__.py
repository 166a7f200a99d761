"""`python -m unhiss` is the command."""

from unhiss.cli import main

if __name__ == "__main__":
    main()
