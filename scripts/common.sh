# shellcheck shell=bash
# What the scripts share.

# Downloads are kept here, outside the checkout.
# shellcheck disable=SC2034
cache=${WASMSCOPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wasmscope}
# Holds a link to a newer Node where the system's is too old for the tests.
# shellcheck disable=SC2034
spare_node=$cache/peers/spare-node

say() { echo "${0##*/}: $*" >&2; }

die() {
    say "$@"
    exit 1
}

has() { command -v "$1" >/dev/null; }

cargo_home() { echo "${CARGO_HOME:-$HOME/.cargo}"; }
