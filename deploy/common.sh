# shellcheck shell=sh
# What start.sh and cleanup.sh share. Source it from the project's root, with
# $caller set to the folder that the user is in.

NEWSLETT_DATA=${NEWSLETT_DATA:-${XDG_DATA_HOME:-$HOME/.local/share}/newslett}
case $NEWSLETT_DATA in
/*) ;;
*) NEWSLETT_DATA=${caller:?}/$NEWSLETT_DATA ;;
esac
export NEWSLETT_DATA

# The two ways keep their data in different places, so the choice is remembered.
runner_file=$NEWSLETT_DATA/runner
runner=$(cat "$runner_file" 2>/dev/null || true)

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

compose() {
	if docker compose version >/dev/null 2>&1; then
		docker compose "$@"
	else
		docker-compose "$@"
	fi
}

build() {
	command -v go >/dev/null || fail "Newslett needs Go 1.26 (https://go.dev/dl), or Docker 28 with Compose."
	echo "Building Newslett..."
	CGO_ENABLED=0 GOWORK=off go build -o bin/newslett ./cmd/newslett
}

: "$runner"
