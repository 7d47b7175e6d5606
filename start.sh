#!/bin/sh
# Starts Newslett behind nginx, with Compose or as plain processes, and follows
# content-inquiry's output. With --detach it returns once Newslett is ready.
set -eu
caller=$PWD
cd "$(dirname "$0")"
. ./deploy/common.sh
case ${1:-} in
"" | --detach) ;;
*) fail "usage: start.sh [--detach]" ;;
esac

# Before version 28, Docker lets the LAN reach a port that is published on
# loopback, and in local mode whoever reaches the port is the operator.
docker_is_suitable() {
	major=$(docker version --format '{{.Server.Version}}' 2>/dev/null) || return 1
	major=${major%%.*}
	compose up --help 2>/dev/null | grep -q -e --wait || return 1
	[ "$major" -ge 28 ] 2>/dev/null || { [ -n "${NEWSLETT_PUBLIC_URL:-}" ] && [ "$major" -ge 25 ]; }
}

# published prints an address as Compose wants it, if the mode allows it.
published() {
	case $2 in
	off) echo 127.0.0.1: ;; # any free port, behind which nothing will listen
	:*) published "$1" "127.0.0.1$2" ;;
	localhost:*) echo "127.0.0.1:${2#*:}" ;;
	127.*:* | "[::1]":*) echo "$2" ;;
	*)
		[ -n "${NEWSLETT_PUBLIC_URL:-}" ] ||
			fail "$1=$2 is beyond loopback, where local mode would make everybody the operator." \
				"Listen on 127.0.0.1, or set NEWSLETT_PUBLIC_URL."
		echo "$2"
		;;
	esac
}

start_with_compose() {
	docker_is_suitable ||
		fail "Your data is in a Docker volume, but no suitable Docker engine (28 or later, with Compose) answers." \
			"Start Docker, or set NEWSLETT_DATA to another folder to begin afresh without it."
	NEWSLETT_LISTEN=$(published NEWSLETT_LISTEN "${NEWSLETT_LISTEN:-127.0.0.1:3003}")
	[ "${NEWSLETT_PUBSUB_LISTEN:-}" != off ] || export PUBSUB_OFF=off
	[ "${NEWSLETT_PUBLISH_LISTEN:-}" != off ] || export PUBLISH_OFF=off
	[ "${NEWSLETT_READER_LISTEN:-}" != off ] || export READER_OFF=off
	NEWSLETT_READER_LISTEN=$(published NEWSLETT_READER_LISTEN "${NEWSLETT_READER_LISTEN:-:1215}")
	NEWSLETT_PUBSUB_LISTEN=$(published NEWSLETT_PUBSUB_LISTEN "${NEWSLETT_PUBSUB_LISTEN:-:9000}")
	NEWSLETT_PUBLISH_LISTEN=$(published NEWSLETT_PUBLISH_LISTEN "${NEWSLETT_PUBLISH_LISTEN:-:9080}")
	export NEWSLETT_LISTEN NEWSLETT_READER_LISTEN NEWSLETT_PUBSUB_LISTEN NEWSLETT_PUBLISH_LISTEN
	compose up --build --detach --wait ||
		fail "Compose could not start Newslett. If it names a port that is in use, move that with" \
			"NEWSLETT_LISTEN, NEWSLETT_READER_LISTEN, NEWSLETT_PUBSUB_LISTEN or NEWSLETT_PUBLISH_LISTEN."
	url=http://localhost:${NEWSLETT_LISTEN##*:}
	own_url=http://127.0.0.1:3001
	newslett="docker compose -p $COMPOSE_PROJECT_NAME exec feed-consumer newslett"
	call() { compose exec -T feed-consumer newslett "$@"; }
	follow() { compose logs --follow --no-log-prefix content-inquiry; }
}

start_as_processes() {
	build
	url=$(bin/newslett stack up)
	own_url=$url
	newslett=bin/newslett
	call() { NEWSLETT_SERVER=$url bin/newslett "$@"; }
	follow() { exec bin/newslett stack output; }
}

if [ -z "$runner" ]; then
	runner=processes
	# A mongo folder means that `newslett serve` has kept data here.
	if [ ! -d "$NEWSLETT_DATA/mongo" ] && docker_is_suitable; then
		runner=compose
	fi
	(umask 077 && mkdir -p "$NEWSLETT_DATA")
	echo "$runner" >"$runner_file"
fi
if [ "$runner" = compose ]; then start_with_compose; else start_as_processes; fi

if [ ! -e "$NEWSLETT_DATA/sampled" ] && [ -z "${NEWSLETT_PUBLIC_URL:-}" ]; then
	if [ "$(call feed list | wc -l)" -le 1 ]; then # only the heading: nothing was restored
		call feed add sample "$own_url/newslett/api/feed/sample.xml" || true
	fi
	: >"$NEWSLETT_DATA/sampled"
fi

cat <<END

Newslett is ready at $url. Try:

  curl '$url/newslett/api/search?q=eth+OR+bitcoin'
  curl $url/newslett/api/feed/rss -d '{"name":"go","rssUrl":"https://go.dev/blog/feed.atom"}'
  curl $url/newslett/api/query/stdout -d '{"text":"eth OR bitcoin"}'
  $newslett watch 'eth OR bitcoin'

Or open the WebSocket ws${url#http}/subscribe and type a query. ./cleanup.sh stops Newslett.
END
[ -z "${NEWSLETT_PUBLIC_URL:-}" ] || cat <<END
In public mode each call needs a token: $newslett token
Give it to curl as -H 'Authorization: Bearer TOKEN', and to newslett as --token TOKEN.
To sign a browser in, open what this prints: $newslett link
END
if [ "${1:-}" != --detach ]; then
	printf '%s\n\n' "The output of content-inquiry follows. Ctrl-C leaves Newslett running."
	follow
fi
