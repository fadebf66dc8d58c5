#!/bin/sh
# build.sh FOLDER [HOMEPAGE DOWNLOADS]
#
# Builds the sdist, the wheel from that, and their checksums. Given the project's address and the
# one that the files will be published under, it also fills in the Homebrew formula.
set -eu

[ $# = 1 ] || [ $# = 3 ] || { echo "Usage: build.sh FOLDER [HOMEPAGE DOWNLOADS]" >&2 && exit 2; }
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
mkdir -p "$1"
cd "$1"
[ -z "$(ls)" ] || { echo "build.sh: $1 is not empty." >&2 && exit 1; }

if command -v uv >/dev/null; then
    uv build -q --out-dir . "$root"
else
    tools=$(mktemp -d)
    trap 'rm -rf "$tools"' EXIT
    "${PYTHON:-python3}" -m venv "$tools"
    "$tools/bin/python" -m pip install -q --disable-pip-version-check build
    "$tools/bin/python" -m build --outdir . "$root" >/dev/null
fi
cp "$root/packaging/install.sh" .

sums() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }
literal() { printf '%s' "$1" | sed 's/[\\&|]/\\&/g'; }

sdist=$(echo memwell-*.tar.gz)
if [ $# = 3 ]; then
    sed -e "s|@HOMEPAGE@|$(literal "$2")|" -e "s|@URL@|$(literal "${3%/}/$sdist")|" \
        -e "s|@SHA256@|$(sums "$sdist" | cut -d ' ' -f 1)|" \
        "$root/packaging/homebrew/memwell.rb" >memwell.rb
fi
sums install.sh memwell* >SHA256SUMS
