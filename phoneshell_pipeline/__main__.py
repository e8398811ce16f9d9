"""`python -m phoneshell_pipeline`."""

from phoneshell_pipeline.cli import main

if __name__ == "__main__":
    main()
