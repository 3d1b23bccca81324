"""Where the C++ headers are installed."""

from pathlib import Path

from pytsvm import _core


def get_include() -> str:
    """Return the folder that holds pytsvm's C++ headers.

    Its parent is a CMake prefix: with it on ``CMAKE_PREFIX_PATH``, ``find_package(pytsvm)`` finds
    the headers and the static library that go with them.

    Returns
    -------
    str
        The folder to put on the include path, for ``#include <pytsvm/pytsvm.hpp>``.

    Examples
    --------
    >>> from pathlib import Path
    >>> import pytsvm
    >>> Path(pytsvm.get_include()).name
    'include'
    """
    # In an editable install the headers lie beside the compiled module, not beside this file.
    return str(Path(_core.__file__).with_name("include"))
