#!/bin/sh
# Installs Memwell for this user, upgrades it or removes it. docs/install.md describes it.
#
# Each run builds a whole new environment and tries it. Only then does the link `current` move
# to it. Everything else goes through that link, so a failure changes nothing, and a shim that
# is already running starts the new daemon.
set -eu

prefix=${MEMWELL_INSTALL_DIR:-$HOME/.local/lib/memwell}
bin=${MEMWELL_BIN_DIR:-$HOME/.local/bin}
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
case $bin in /*) ;; *) bin=$PWD/$bin ;; esac
current=$prefix/current
memctl=$bin/memctl
build=builds/$(date +%Y%m%d-%H%M%S)-$$
may_use_uv=yes
previous=
action=install
yes=
allow_tools=
url=
ref=HEAD
has_offered=
is_incomplete=

unset PYTHONHOME PYTHONPATH PIP_PREFIX PIP_TARGET
export PIP_USER=no

usage() {
    cat <<EOF
Usage: install.sh [--yes] [--allow-tools] [--no-uv] [GIT_URL [--ref REF]]
       install.sh --uninstall

Installs Memwell for this user, or upgrades it, from GIT_URL or the clone that this script is in.

  --yes                 connect the clients, install the service and import past
                        conversations, without asking
  --allow-tools         with --yes: let the clients call Memwell's tools without
                        prompts, all but forget
  --ref REF             the branch, tag or commit of GIT_URL to install
  --uninstall           undo all of that, and keep the memory
  --no-uv               use venv and pip, even where uv is present
  MEMWELL_PYTHON        the Python to use (3.11 or later)
  MEMWELL_INSTALL_DIR   where the program goes (default: ~/.local/lib/memwell)
  MEMWELL_BIN_DIR       where the commands are linked (default: ~/.local/bin)
EOF
}

say() { printf '%s\n' "$@"; }

fail() {
    say "install.sh: $1" >&2
    [ -z "$previous" ] || say "The version that you had is still installed." >&2
    exit 1
}

lock() {
    mkdir -p "$prefix/builds" "$bin" || fail "cannot create $prefix and $bin."
    if holder=$(readlink "$prefix/installing"); then
        ! kill -0 "$holder" 2>/dev/null || fail "another installer is running, as process $holder."
        rm -f "$prefix/installing"
    fi
    ln -s $$ "$prefix/installing" || fail "cannot lock $prefix."
    trap tidy EXIT
    trap 'exit 130' INT HUP TERM
}

# Whatever happened, only the build in use stays.
tidy() {
    in_use=$(readlink "$current" || true)
    for folder in "$prefix"/builds/[0-9]*-*-*; do
        [ "$folder" = "$prefix/$in_use" ] || rm -rf "$folder"
    done
    rm -rf "$prefix/builds/source"
    rm -f "$prefix/installing"
    rmdir "$prefix/builds" "$prefix" 2>/dev/null || true
}

find_source() {
    if [ -n "$url" ]; then
        command -v git >/dev/null || fail "git is needed to fetch Memwell."
        source=$prefix/builds/source
        rm -rf "$source"
        git init --quiet "$source" &&
            git --git-dir="$source/.git" fetch --quiet --depth 1 -- "${url#git+}" "$ref" &&
            git -C "$source" checkout --quiet FETCH_HEAD ||
            fail "git could not fetch it; the reason is above."
        [ -f "$source/packaging/trial.py" ] || fail "that repository is not Memwell's."
        return
    fi
    # When the script is piped, $0 is the shell, and says nothing of where a clone is.
    source=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
    [ "${0##*/}" = install.sh ] && [ -f "$source/packaging/trial.py" ] ||
        fail "run this script from a clone of Memwell, or give it the repository's git URL."
}

is_recent() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

# Up to 3.13, every dependency has a wheel on every platform. A later Python is the last resort.
find_python() {
    for python in ${MEMWELL_PYTHON:+"$MEMWELL_PYTHON"} \
        python3.13 python3.12 python3.11 python3 python3.14 python /usr/bin/python3; do
        if is_recent "$python" && "$python" -c 'import ensurepip, venv' 2>/dev/null; then
            return
        fi
        [ -z "${MEMWELL_PYTHON:-}" ] || fail "$python has no venv module. Install that, or uv."
    done
    fail "no Python 3.11 or later with venv was found. Install uv, or Python (and python3-venv)."
}

uv_environment() { uv venv --quiet --no-project --python "$1" "$prefix/$build"; }

# Wheels only: the newest release of a dependency may have none here, and would need a compiler.
build_environment() {
    wheels="If a wheel is missing, set MEMWELL_PYTHON to a Python from 3.11 to 3.13."
    if [ -n "${MEMWELL_PYTHON:-}" ] && ! is_recent "$MEMWELL_PYTHON"; then
        fail "MEMWELL_PYTHON ($MEMWELL_PYTHON) is not Python 3.11 or later."
    fi
    if [ $may_use_uv = yes ] && command -v uv >/dev/null; then
        say "Installing with uv into $prefix"
        { uv_environment "${MEMWELL_PYTHON:->=3.11,<3.14}" 2>/dev/null ||
            uv_environment "${MEMWELL_PYTHON:->=3.11}"; } &&
            uv pip install --quiet --compile-bytecode --reinstall-package memwell \
                --only-binary :all: --no-binary memwell \
                --python "$prefix/$build/bin/python" "${source}[postgres]" ||
            fail "uv could not install it; the reason is above. --no-uv uses pip instead. $wheels"
    else
        find_python
        say "Installing with pip into $prefix; this takes a minute or two"
        "$python" -m venv "$prefix/$build" &&
            "$prefix/$build/bin/python" -m pip install --quiet --disable-pip-version-check \
                --compile --only-binary :all: "${source}[postgres]" ||
            fail "pip could not install it; the reason is above. $wheels"
    fi
}

# The names of the commands in an environment.
commands_in() {
    for path in "$1"/bin/memctl "$1"/bin/memwell*; do
        [ ! -f "$path" ] || say "${path##*/}"
    done
}

is_our_link() { [ "$(readlink "$1" || true)" = "$current/bin/${1##*/}" ]; }

check_names_are_free() {
    for name in $(commands_in "$prefix/$build"); do
        if [ -e "$bin/$name" ] && ! is_our_link "$bin/$name"; then
            fail "$bin/$name exists, and is not this installer's. Move it, or set MEMWELL_BIN_DIR."
        fi
    done
}

# A process then knows its Python by a path that outlives this build.
run_commands_through_current() {
    for name in $(commands_in "$prefix/$build"); do
        script=$prefix/$build/bin/$name
        LC_ALL=C sed "s|/$build/bin/|/current/bin/|" "$script" >"$script.new"
        chmod +x "$script.new"
        mv -f "$script.new" "$script"
    done
}

switch_to() {
    rm -f "$current.new"
    ln -s "$1" "$current.new"
    # No portable mv replaces a link to a folder in one step.
    "$prefix/$build/bin/python" -I -c 'import os, sys; os.replace(*sys.argv[1:])' \
        "$current.new" "$current"
    for link in "$bin"/memwell*; do
        if [ ! -e "$link" ] && is_our_link "$link"; then rm "$link"; fi
    done
    for name in $(commands_in "$current"); do
        is_our_link "$bin/$name" || ln -sf "$current/bin/$name" "$bin/$name"
    done
}

# A restart, since a daemon with the same version number would not be replaced by itself.
start_daemon() {
    if "$bin/memctl" restart >/dev/null; then
        say "The daemon is running."
    elif [ -n "$previous" ]; then
        switch_to "$previous"
        "$bin/memctl" start >/dev/null || true
        fail "the new daemon did not start; the reason is above."
    else
        fail "Memwell is installed, but its daemon did not start. Fix the above, then run: memctl start"
    fi
}

# Stdin may be this script, so questions go to the terminal itself.
has_terminal() { [ -t 1 ] && (: </dev/tty) 2>/dev/null; }

agrees() {
    [ -z "$yes" ] || return 0
    printf '\n%s [y/N] ' "$1"
    read -r answer </dev/tty || return 1
    case $answer in [yY] | [yY][eE][sS]) ;; *) return 1 ;; esac
}

# One step that fails does not stop the others.
step() { "$memctl" "$@" || is_incomplete="$is_incomplete, \`memctl $*\`"; }

offer_new_hooks() {
    outdated=$("$current/bin/python" -I -c 'from memwell.paths import Home
from memwell_cli.clients.survey import outdated
print(*outdated(Home()), sep=",")') && [ -n "$outdated" ] || return 0
    say "" "An earlier version set up $outdated. There are now hooks that recall at a tool call."
    if has_terminal; then
        "$memctl" setup --client "$outdated" </dev/tty || true
    else
        say "To add them, run: memctl setup --client $outdated"
    fi
}

# An upgrade asks only about what is new.
offer() {
    if [ -n "$yes" ]; then
        step setup --yes $allow_tools
    elif [ -z "$previous" ] && has_terminal; then
        say ""
        "$bin/memctl" setup </dev/tty || true # it shows its changes, and asks
    else
        offer_new_hooks
        return 0
    fi
    has_offered=yes
    if agrees "Start the daemon at each login, as a service?"; then step service install; fi
    if agrees "Import your coding agents' past conversations?"; then step import --agents; fi
}

say_what_is_next() {
    version=$("$bin/memctl" --version)
    say "" "Memwell ${version#memctl } is installed."
    case ":$PATH:" in
    *":$bin:"* | *":$bin/:"*) ;;
    *) say "" "$bin is not on your PATH. Add this line to your shell's profile:" \
        "  export PATH=\"$bin:\$PATH\"" ;;
    esac
    if [ -n "$previous" ]; then
        say "Agents that are running carry on with it."
        return
    fi
    say "" "Next:"
    [ -n "$has_offered" ] || say \
        "  memctl setup                       connect your editors and agents" \
        "  memctl service install             start the daemon at each login" \
        "  memctl import --agents             bring in their past conversations"
    say "  memctl add 'We deploy on Fridays'  store a memory" \
        "  memctl search when do we deploy    find it" \
        "Any other MCP client runs: $bin/memwell-shim"
}

install() {
    if [ -x "$current/bin/python" ]; then previous=$(readlink "$current"); fi
    lock
    find_source
    build_environment
    check_names_are_free
    "$prefix/$build/bin/python" -I "$source/packaging/trial.py" ||
        fail "the trial run failed; the reason is above."
    run_commands_through_current
    switch_to "$build"
    start_daemon
    offer
    say_what_is_next
}

uninstall() {
    if [ ! -L "$current" ]; then
        say "Memwell is not installed in $prefix."
        return
    fi
    lock
    memctl=$current/bin/memctl # the link may be gone
    step setup --remove --yes
    step service uninstall
    step stop
    memory=$(print_path 'Home().folder') || memory="its home"
    # A folder of models that the user chose may hold more than this script put there.
    if [ -z "${MEMWELL_MODEL_DIR:-}" ] && models=$(print_path 'model_folder()'); then
        rm -rf "$models"
        rmdir "${models%/*}" 2>/dev/null || true
    fi
    for link in "$bin"/memctl "$bin"/memwell*; do
        if is_our_link "$link"; then rm "$link"; fi
    done
    rm "$current" # `tidy` then finds no build in use
    say "Memwell is uninstalled. Your memory is still in $memory."
}

print_path() { "$current/bin/python" -I -c "from memwell.paths import *; print($1)"; }

# Nothing runs until the last line, so a download that was cut short does nothing.
main() {
    while [ $# -gt 0 ]; do
        case $1 in
        --no-uv) may_use_uv=no ;;
        -y | --yes) yes=yes ;;
        --allow-tools) allow_tools=$1 ;;
        --uninstall) action=uninstall ;;
        --ref) if [ $# -gt 1 ]; then ref=$2 && shift; else misused; fi ;;
        -h | --help) usage && exit ;;
        -*) misused ;;
        *) if [ -z "$url" ]; then url=$1; else misused; fi ;;
        esac
        shift
    done
    [ "$ref" = HEAD ] || [ -n "$url" ] || misused
    [ -z "$allow_tools" ] || [ -n "$yes" ] || misused
    $action
    previous=
    [ -z "$is_incomplete" ] || fail "these steps failed, for the reasons above:${is_incomplete#,}."
}

misused() { usage >&2 && exit 2; }

main "$@" </dev/null
