#!/usr/bin/env bash
# Completes tunectl's commands and flags, and otherwise file names.
_tunectl() {
  mapfile -t COMPREPLY < <(tunectl --complete "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -o default -F _tunectl tunectl
