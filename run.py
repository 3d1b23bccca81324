"""Build pytsvm from this checkout, install it in .venv, and use it.

    python run.py certify [FILE] [OPTIONS]    or any other pytsvm command
    python run.py test [PYTEST OPTIONS]
    python run.py install [EXTRA ...]         only set up .venv, with these extras

It needs only Python and a C++ compiler, and builds again when the sources have changed.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / "python"
# The wheel that is installed, with an empty file for each step that has been completed.
BUILT = VENV / "built"


def source_digest() -> str:
    """Hash everything that goes into the wheel."""
    paths = [ROOT / "pyproject.toml", ROOT / "CMakeLists.txt"]
    paths += [*(ROOT / "cmake").rglob("*"), *(ROOT / "src").rglob("*")]
    digest = hashlib.sha256()
    for path in sorted(paths):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(os.fsencode(path) + b"\0" + path.read_bytes())
    return digest.hexdigest()


def set_up(doing: str, *command: object) -> None:
    # Standard output is kept for the command's results.
    print(f"{doing} ...", file=sys.stderr, flush=True)
    if subprocess.call([str(word) for word in command], stdout=sys.stderr) != 0:
        sys.exit(f"{doing} failed: see the messages above.")


def install(extras: list[str]) -> None:
    if not shutil.which("pip", path=SCRIPTS):
        set_up(f"Creating {VENV}", sys.executable, "-m", "venv", VENV)
    pip = [PYTHON, "-m", "pip", "--quiet", "--disable-pip-version-check"]

    current = BUILT / source_digest()
    if not current.exists():
        shutil.rmtree(BUILT, ignore_errors=True)
        set_up(
            "Compiling pytsvm, which takes a few minutes",
            *pip,
            "wheel",
            "--no-deps",
            "-w",
            BUILT,
            ROOT,
        )
        set_up(
            "Installing it", *pip, "install", "--no-deps", "--force-reinstall", *BUILT.glob("*.whl")
        )
        current.touch()

    steps = [BUILT / f"has-{name}" for name in ["dependencies", *extras]]
    if not all(step.exists() for step in steps):
        (wheel,) = BUILT.glob("*.whl")
        requirement = f"{wheel}[{','.join(extras)}]" if extras else wheel
        set_up("Installing its dependencies", *pip, "install", requirement)
        for step in steps:
            step.touch()


def run(*command: object) -> int:
    words = [str(word) for word in command]
    environment = {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', '')}"}
    if os.name == "nt":
        return subprocess.call(words, env=environment)
    # Replacing this process lets Ctrl-C reach the command alone.
    os.execve(words[0], words, environment)


def names_file(arguments: list[str]) -> bool:
    """Ask the command's own parser, which needs nothing but Python."""
    sys.path.insert(0, str(ROOT / "src"))
    from pytsvm.cli._main import parse

    try:
        return parse(arguments).file is not None
    except ValueError:
        return True  # the command will say what is wrong


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0
    command, *options = arguments
    if command == "install":
        install(options)
        return 0
    if command == "test":
        install(["test"])
        os.chdir(ROOT)
        return run(PYTHON, "-m", "pytest", *options)
    install(["plot", "excel"])
    if command == "certify" and not names_file(arguments):
        arguments = [*arguments, "--compare"]  # a first look shows both papers' bounds
    return run(SCRIPTS / "pytsvm", *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
