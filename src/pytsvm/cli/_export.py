"""The `export` command."""

import argparse

from pytsvm import export, load
from pytsvm.cli._console import tell
from pytsvm.cli._outputs import check_outputs


def run(args: argparse.Namespace) -> int:
    check_outputs({"OUT": args.out}, [args.model], prints_results=False)
    export(load(args.model), args.out, args.format)
    tell(f"Wrote {args.out}")
    return 0
