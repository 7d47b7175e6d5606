# shellcheck shell=sh
# What start.sh and cleanup.sh share. Source it from the project's root, with
# $caller set to the folder that the user is in.

default_data=${XDG_DATA_HOME:-$HOME/.local/share}/newslett
NEWSLETT_DATA=${NEWSLETT_DATA:-$default_data}
case $NEWSLETT_DATA in
/*) ;;
*) NEWSLETT_DATA=${caller:?}/$NEWSLETT_DATA ;;
esac
export NEWSLETT_DATA

# Each data folder has its own containers and volume, so purging one spares the rest.
export COMPOSE_PROJECT_NAME=newslett
if [ "${NEWSLETT_DATA%/}" != "$default_data" ]; then
	COMPOSE_PROJECT_NAME=newslett-$(printf %s "${NEWSLETT_DATA%/}" | cksum | cut -d ' ' -f 1)
fi

# The two ways keep their data in different places, so the choice is remembered.
runner_file=$NEWSLETT_DATA/runner
# shellcheck disable=SC2034 # the scripts that source this read it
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
