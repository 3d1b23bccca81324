"""Times pytsvm beside scikit-learn and scikit-learn-intelex, and prints ratios and objectives.

PYTSVM_DATA names the folder of the data sets. Run it on an idle machine.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import platform
from pathlib import Path

from tables import TABLES


def describe_machine() -> str:
    cpu = platform.processor()
    if (info := Path("/proc/cpuinfo")).exists():
        names = [line for line in info.read_text().splitlines() if line.startswith("model name")]
        cpu = names[0].partition(":")[2].strip() if names else cpu
    peers = ["scikit-learn", "scikit-learn-intelex"]
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in peers)
    return f"{cpu}, {os.cpu_count()} cores; {versions}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    chosen = parser.parse_args().tables or list(TABLES)
    if unknown := set(chosen) - set(TABLES):
        parser.error(f"there is no table named {min(unknown)}")
    if not Path(os.environ.get("PYTSVM_DATA", ""), "letter.npz").exists():
        parser.error("set PYTSVM_DATA to the folder of the data sets")
    if importlib.util.find_spec("sklearnex") is None:
        parser.error("one peer is missing: pip install scikit-learn-intelex")
    print(describe_machine())
    for name in chosen:
        print(f"\n{TABLES[name].__doc__}\n")
        for index, row in enumerate(TABLES[name]()):
            print("| " + " | ".join(row) + " |", flush=True)
            if index == 0:
                print("|" + " --- |" * len(row))


if __name__ == "__main__":
    main()
