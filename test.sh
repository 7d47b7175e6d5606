#!/bin/sh
# Runs every check. It needs Go and a C compiler (for -race), and installs
# MongoDB, nginx, Compose and the linters with micromamba if they are missing.
set -eu
cd "$(dirname "$0")"
packages="./... ./e2e/... ./bench/..."

step() { printf '\n== %s\n' "$*"; }

step gofmt
unformatted=$(gofmt -l .)
[ -z "$unformatted" ] || {
	printf 'Run gofmt -w on:\n%s\n' "$unformatted"
	exit 1
}

step shellcheck
shellcheck=$(go run ./e2e/toolpath shellcheck)
"$shellcheck" --external-sources ./*.sh .ci/run deploy/*.sh bench/peers/*.sh

step "ruff and mypy"
ruff=$(go run ./e2e/toolpath ruff)
mypy=$(go run ./e2e/toolpath mypy)
"$ruff" check --no-cache bench/peers
"$mypy" --strict --cache-dir /dev/null bench/peers/workload.py

step "the product builds alone, without cgo"
CGO_ENABLED=0 GOWORK=off go build -o /dev/null ./cmd/newslett

# shellcheck disable=SC2086 # $packages is a list
{
	step go vet
	go vet $packages
	step staticcheck
	go tool staticcheck $packages
	step go test
	go test -race -count=1 -parallel 4 -timeout 12m $packages
}
