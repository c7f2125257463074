#!/bin/sh
# The main flow, with real hooks, in a scratch repository and with a scratch key.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR="$scratch"
export HOME="$scratch" XDG_CONFIG_HOME="$scratch/config" GIT_CONFIG_NOSYSTEM=1
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_CONFIG_GLOBAL COHERENCY_KEY_FILE COHERENCY_TRUSTED_KEYS
git config --global user.name demo
git config --global user.email demo@localhost

git init -q -b main "$scratch/shop"
cd "$scratch/shop"
mkdir src
echo 'console.log("open")' >src/index.js
echo '{"scripts": {"test": "jest"}, "dependencies": {"express": "^4.21.0"}}' >package.json
git add -A
git commit -qm "Start the shop"
git switch -qc other
echo '{"scripts": {"test": "vitest run"}, "dependencies": {"fastify": "^5.2.0"}}' >package.json
git commit -qam "Move to Fastify and Vitest"
git switch -q main

# Usage: step STATUS COMMAND... Stops the demo unless the command ends with that status.
step() {
    expected=$1 status=0
    shift
    printf '\n$ %s\n' "$*"
    "$@" || status=$?
    [ "$status" = "$expected" ] || { echo "expected status $expected, got $status" >&2 && exit 1; }
}
step 0 coherency init
step 0 coherency get
step 0 git switch other
step 1 coherency verify
step 0 coherency get dependencies conventions
step 0 coherency log --verify
