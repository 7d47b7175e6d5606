#!/bin/sh
# Runs every check. It needs Go and a C compiler (for -race), and installs
# MongoDB, nginx, Compose, Node.js and the linters with micromamba and npm if
# they are missing, and Chromium with apt if it may. With CI set, nothing is skipped.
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
find . -name '*.sh' -exec "$shellcheck" --external-sources .ci/run {} +

step "ruff and mypy"
ruff=$(go run ./e2e/toolpath ruff)
mypy=$(go run ./e2e/toolpath mypy)
"$ruff" check --no-cache bench/peers
"$mypy" --strict --cache-dir /dev/null bench/peers/*.py

step "biome and tsc"
node=$(go run ./e2e/toolpath node)
modules=$(go run ./e2e/toolpath node_modules)
assets=web/internal/assets/files
(cd web && "$node" "$modules/.bin/biome" lint --error-on-warnings)
"$node" "$modules/.bin/tsc" --noEmit --strict --allowJs --checkJs --target es2023 --module es2022 --allowUmdGlobalAccess \
	web/globals.d.ts "$modules/cytoscape/index.d.ts" "$assets"/*.js
cmp "$modules/htmx.org/dist/htmx.min.js" "$assets/vendor/htmx.min.js"
cmp "$modules/cytoscape/dist/cytoscape.min.js" "$assets/vendor/cytoscape.min.js"

step chromium
install_chromium() {
	command -v apt-get >/dev/null || return 1
	[ "$(id -u)" = 0 ] || set -- sudo -n
	"$@" apt-get update -q && "$@" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends chromium fonts-liberation
}
skipped=
go run ./e2e/toolpath chromium || { install_chromium && go run ./e2e/toolpath chromium; } || {
	skipped="Chromium is not on PATH and could not be installed, so the browser tests are skipped."
	echo "$skipped"
	[ -z "${CI:-}" ] || exit 1
}

step "the product builds alone, without cgo"
CGO_ENABLED=0 GOWORK=off go build -o /dev/null ./cmd/newslett

# shellcheck disable=SC2086 # $packages is a list
{
	step go vet
	go vet $packages
	step staticcheck
	go tool staticcheck $packages
	step "the release module"
	staticcheck=$(go tool -n staticcheck)
	(cd release && export GOWORK=off && go vet ./... && "$staticcheck" ./...)
	step go test
	go test -race -count=1 -parallel 4 -timeout 12m $packages
}
[ -z "$skipped" ] || echo "$skipped"
