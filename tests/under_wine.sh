#!/usr/bin/env bash
# Run the engine's tests on Windows's own Python, under Wine. It needs micromamba, and Debian's
# wine, wine64 and binutils-mingw-w64-x86-64.
# Arguments go to pytest. LOOKALIKE_WINE names the folder that keeps the installation.
set -euo pipefail
cd "$(dirname "$0")/.."
place=${LOOKALIKE_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/lookalike-wine}
export WINEPREFIX=$place/prefix WINEDEBUG=-all

if [ ! -e "$place/installed" ]; then
    micromamba create --quiet --yes --prefix "$place/python" --channel conda-forge \
        --platform win-64 python=3.11
    # pip would choose by this system's markers, so uv resolves. Wine 8 cannot load Qt.
    .venv/bin/uv pip compile --quiet pyproject.toml --extra test --extra formats --no-annotate \
        --python-platform x86_64-pc-windows-msvc --python-version 3.11 --only-binary :all: |
        grep -Eiv '^(pyside6|shiboken6|pyqtgraph|qt|pytest-qt)' >"$place/requirements.txt"
    .venv/bin/python -m pip install --quiet --no-deps --no-compile --only-binary :all: --upgrade \
        --platform win_amd64 --python-version 3.11 --target "$place/python/Lib/site-packages" \
        --requirement "$place/requirements.txt"
    wineboot --init
    wine winecfg -v win10
    # Wine 8 lacks the one function that extensions in Rust import from this library.
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
        >"$place/random.def"
    x86_64-w64-mingw32-ld --shared --entry 0 -o "$place/python/bcryptprimitives.dll" "$place/random.def"
    touch "$place/installed"
fi

# numpy, OpenEXR and LibRaw fail on Wine's own C, C++ and OpenMP runtimes. conda-forge ships
# Microsoft's.
export WINEDLLOVERRIDES=ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcomp140,vcruntime140,vcruntime140_1=n,b\;winedbg.exe=d
WINEPATH=$(winepath --windows "$place/python/Library/bin")
NUMBA_CACHE_DIR=$(winepath --windows "$place/kernels")
export WINEPATH NUMBA_CACHE_DIR
# Dask's calibration of the Windows clock never ends under Wine.
wine "$place/python/python.exe" -m pytest -p no:cacheprovider \
    --ignore tests/engine/collection/test_cluster.py "${@:-tests/engine}" </dev/null 2>&1 | cat
