#!/usr/bin/env bash
# Sourced by each check, which then runs in an empty folder with a database of its own.
set -euo pipefail

# shellcheck disable=SC2034 # For the scripts that source this.
checks=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset "${!TUNECTL_@}"
export TUNECTL_HOME=$scratch/home XDG_CONFIG_HOME=$scratch/config

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# expect PATTERN FILE
expect() {
  grep --quiet --extended-regexp -- "$1" "$2" || fail "no '$1' in $2: $(cat "$2")"
}

# refuse PATTERN FILE
refuse() {
  [[ -s $2 ]] || fail "$2 is empty"
  ! grep --extended-regexp -- "$1" "$2" || fail "'$1' is in $2"
}
