#!/bin/sh
# Checks that every dependency has a wheel for each supported platform and Python. It needs uv.
set -eu
cd "$(dirname -- "$0")/.."
export MACOSX_DEPLOYMENT_TARGET=13.0

status=0
for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 \
    x86_64-apple-darwin aarch64-apple-darwin; do
    for python in 3.11 3.12 3.13; do
        echo "== $platform, Python $python"
        "${UV:-uv}" pip compile --quiet pyproject.toml --extra postgres --only-binary :all: \
            --python-platform "$platform" --python-version "$python" >/dev/null || status=1
    done
done
exit $status
