"""`python -m pytsvm`."""

import sys

from pytsvm.cli import main

if __name__ == "__main__":
    sys.exit(main())
