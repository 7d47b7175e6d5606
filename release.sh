#!/bin/sh
# Builds the release archives and Debian packages into dist/; -help lists the options.
set -eu
root=$(cd "$(dirname "$0")" && pwd)
builder=$(mktemp)
trap 'rm -f "$builder"' EXIT
GOWORK=off go build -C "$root/release" -o "$builder" .
"$builder" -root "$root" "$@"
