#!/bin/sh
# Installs the wheel, the sdist and the git repository outside the checkout, and uses each.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT HUP TERM
unset PYTHONPATH PYTHONDONTWRITEBYTECODE
export PIP_DISABLE_PIP_VERSION_CHECK=1
bin=$work/env/bin
models=${MEMWELL_MODEL_DIR:-$root/.cache/models}
cd "$work"

# A program of the new environment, as a user who has never run Memwell.
run() {
    program=$1
    shift
    env -u XDG_CONFIG_HOME -u XDG_DATA_HOME HOME="$work/user" MEMWELL_HOME="$work/memory" \
        MEMWELL_MODEL_DIR="$models" MEMWELL_MODELS_EMBEDDING="$embedding" "$bin/$program" "$@"
}

use() {
    echo "== $1"
    for path in "$bin"/memctl "$bin"/memwell*; do run "${path##*/}" --version >/dev/null; done
    run memctl --help >/dev/null # which imports every command
    run memctl setup --print --client codex,goose | grep -q "$bin/memwell-shim"
    run memctl service install --print | grep -q "$bin/memwelld"
    run python -I "$root/packaging/trial.py"
}

# The dependencies stay from the wheel's installation, which saves minutes.
reinstall() {
    "$bin/python" -m pip uninstall -q -y memwell
    "$bin/python" -m pip install -q "$1"
}

"$root/packaging/build.sh" "$work/dist"
if command -v uv >/dev/null; then
    uv venv -q --seed --no-project --python '>=3.11' env
    uv pip install -q --python "$bin/python" dist/*.whl
else
    "${PYTHON:-python3}" -m venv env
    "$bin/python" -m pip install -q --no-compile dist/*.whl
fi
embedding=default
use "the wheel"

embedding=off
reinstall dist/*.tar.gz
use "the sdist"

reinstall "git+$("$bin/python" -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$root")"
use "the last commit, through git"
