import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

import pytsvm


def pytest_configure(config):
    # A job in the background starts with SIGINT ignored, and some tests send it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.platform == "darwin":
        # Apple's Accelerate sets floating-point flags on sound products (NumPy issue 28687).
        faults = "divide by zero|overflow|invalid value"
        config.addinivalue_line(
            "filterwarnings", f"ignore:({faults}) encountered in (matmul|dot):RuntimeWarning"
        )


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets that PYTSVM_DATA names."""
    folder = os.environ.get("PYTSVM_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PYTSVM_DATA does not name a folder of data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def run():
    """Runs a command with this environment's tools, and returns its output."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

    def run_command(*command, **options):
        result = subprocess.run(
            command, capture_output=True, text=True, env={**os.environ, "PATH": path}, **options
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run_command


@pytest.fixture(scope="session")
def build_cpp(run, tmp_path_factory):
    """Builds a CMake project that uses the C++ library, and returns the folder of its programs.

    The library is the one under PYTSVM_PREFIX, or else the copy in the installed package.
    """

    def build_project(source):
        prefix = Path(os.environ.get("PYTSVM_PREFIX") or Path(pytsvm.get_include()).parent)
        build = tmp_path_factory.mktemp("cpp")
        run(
            *("cmake", "-S", source, "-B", build),
            *([] if os.name == "nt" else ["-G", "Ninja"]),
            f"-DCMAKE_PREFIX_PATH={prefix}",
            f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={build}/$<0:>",  # no folder per configuration
        )
        run("cmake", "--build", build, "--config", "Release")
        return build

    return build_project


@pytest.fixture(scope="session")
def build_cython(run, tmp_path_factory):
    """Compiles a .pyx file against the installed package, and imports it."""

    def build_module(source):
        folder = tmp_path_factory.mktemp("cython")
        shutil.copy(source, folder)
        run(sys.executable, "-m", "Cython.Build.Cythonize", "-i", source.name, cwd=folder)
        spec = importlib.util.spec_from_file_location(
            source.stem, folder / f"{source.stem}{EXTENSION_SUFFIXES[0]}"
        )
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return build_module
