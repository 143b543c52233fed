#!/bin/sh
# Shows the main job in a temporary repository: a failure, a fix, a missing test, log and diff.
# It needs Rust and Git only: the reports under fixtures/demo are what pytest wrote for each step.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
if [ -z "${TESTLEDGER:-}" ]; then
  cargo build --locked --manifest-path "$root/Cargo.toml"
  TESTLEDGER=${CARGO_TARGET_DIR:-$root/target}/debug/testledger
fi
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

# Neither your Git configuration nor a CI provider's variables take part.
alone() { env -i PATH="$PATH" TERM="${TERM:-}" NO_COLOR="${NO_COLOR:-}" GIT_PAGER=cat "$@"; }

commit() {
  echo "\$ git add -A && git commit -m \"$1\""
  alone git add -A
  alone git -c user.name=Demo -c user.email=demo@example.com commit -qm "$1"
}

# Lays down a step's code, and then its report, as if pytest had just run.
step() {
  printf '\n# %s\n' "$2"
  cp "$root/fixtures/demo/$1"/*.py .
  cp "$root/fixtures/demo/$1/report.xml" .
}

# The first argument is the exit code to expect.
ledger() {
  expected=$1 status=0
  shift
  echo "\$ testledger $*"
  alone "$TESTLEDGER" "$@" 2>&1 || status=$?
  [ "$status" = "$expected" ]
}

alone git init -q -b main

step failing "A test fails, and the commit says so."
ledger 0 record report.xml
commit "Add discounts"
ledger 1 verify HEAD

step fixed "The fix carries its own evidence."
ledger 0 record report.xml
commit "Fix rounding"
ledger 0 diff HEAD~ HEAD

step missing "A test stops being collected. pytest is green; testledger is not."
ledger 0 record report.xml
commit "Tidy the tests"
ledger 3 verify HEAD
ledger 0 log
