"""Times pytsvm beside its peers, and prints the tables of docs/reference/measurements.md.

PYTSVM_DATA names the folder of the data sets. Run it on an idle machine.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import platform
from pathlib import Path

import hard
import tables
from cell_sized import cell_sized
from command import job, start_up
from serving import serving
from summary import summary

PEERS = ["scikit-learn", "scikit-learn-intelex", "catboost"]
# The summary comes once all that it quotes is measured.
_QUOTED = [
    job,
    start_up,
    serving,
    cell_sized,
    tables.rate,
    hard.large_c,
    hard.long_rows,
    tables.linear,
]
_OTHERS = [
    tables.sizes,
    tables.fit,
    tables.predict,
    hard.other,
    hard.many_classes,
    tables.memory,
    tables.family,
    tables.twin,
    tables.sparse_twin,
    tables.rank,
    tables.scaling,
    tables.search,
]
TABLES = {table.__name__: table for table in [*_QUOTED, summary, *_OTHERS]}


def describe_machine() -> str:
    cpu = platform.processor()
    if (info := Path("/proc/cpuinfo")).exists():
        names = [line for line in info.read_text().splitlines() if line.startswith("model name")]
        cpu = names[0].partition(":")[2].strip() if names else cpu
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS)
    return f"{cpu}, {os.cpu_count()} cores; {versions}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    chosen = parser.parse_args().tables or list(TABLES)
    if unknown := set(chosen) - set(TABLES):
        parser.error(f"there is no table named {min(unknown)}")
    if not Path(os.environ.get("PYTSVM_DATA", ""), "letter.npz").exists():
        parser.error("set PYTSVM_DATA to the folder of the data sets")
    if not all(map(importlib.util.find_spec, ["sklearnex", "catboost"])):
        parser.error(f"a peer is missing: pip install {' '.join(PEERS)}")
    print(describe_machine())
    for name in chosen:
        print(f"\n{name}: {TABLES[name].__doc__}\n")
        for index, row in enumerate(TABLES[name]()):
            print("| " + " | ".join(row) + " |", flush=True)
            if index == 0:
                print("|" + " --- |" * len(row))


if __name__ == "__main__":
    main()
