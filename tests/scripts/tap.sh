# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Gives the tests that are scripts their TAP output and a directory to work in.
set -uo pipefail

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
checks=0
failures=0
trap 'rm -rf "$work"; echo "1..$checks"; exit $((failures > 0))' EXIT
cd "$work" || exit

# check NAME COMMAND... reports one test. The command stops at its first failure.
check() {
  local name=$1 status
  shift

  (
    set -e
    "$@"
  ) >"$work/log" 2>&1
  status=$?
  checks=$((checks + 1))
  if ((status == 0)); then
    echo "ok $checks $name"
  else
    failures=$((failures + 1))
    echo "not ok $checks $name"
    sed 's/^/# /' "$work/log"
  fi
}

# prints TEXT COMMAND... checks that the command succeeds and says TEXT.
prints() {
  "${@:2}" 2>&1 | tee "$work/said"
  grep -qF -- "$1" "$work/said"
}

# refuses TEXT COMMAND... checks that the command fails and says TEXT.
refuses() {
  if "${@:2}" 2>&1 | tee "$work/said"; then
    return 1
  fi
  grep -qF -- "$1" "$work/said"
}
