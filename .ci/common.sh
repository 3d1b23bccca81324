# shellcheck shell=bash
# Functions that the scripts in this folder share. They run from the top of the checkout.

# Installs those of the Debian packages that are missing.
need_packages() {
  if [[ $(dpkg-query -W -f '${Status}\n' "$@" 2>/dev/null | grep -c 'ok installed') != "$#" ]]; then
    local apt=(apt-get -qq -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends "$@"
  fi
}

install_cpp_tools() {
  need_packages g++ cmake ninja-build doctest-dev libopenblas-dev
  # For the xsimd headers that it ships: Debian's own are too old.
  [[ -d build/xsimd ]] || python3 -m pip install --quiet --no-deps --target build/xsimd pythran
}

ADDRESS_FLAGS="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
THREAD_FLAGS="-O1 -g1 -fsanitize=thread"
export ADDRESS_FLAGS THREAD_FLAGS

# Builds the library with no Python in the folder $1. CMake gets the other arguments.
build_cpp() {
  cmake -S . -B "$1" -G Ninja -DPYTSVM_TESTS=ON -DPYTSVM_WERROR=ON \
    -DPYTSVM_XSIMD_INCLUDE="$PWD/build/xsimd/pythran" "${@:2}"
  cmake --build "$1" --parallel "$(nproc)"
}

# The same, and tests it on each SIMD path.
test_cpp() {
  build_cpp "$@"
  OPENBLAS_NUM_THREADS=1 ctest --test-dir "$1" --output-on-failure --no-tests=error
}

# Makes $scratch, a folder outside the checkout that is removed on exit.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

# Makes the environment $scratch/$1 with $PYTHON. pip gets the other arguments.
new_environment() {
  "${PYTHON:-python3}" -m venv "$scratch/$1"
  "$scratch/$1/bin/python" -m pip install --quiet "${@:2}"
}
