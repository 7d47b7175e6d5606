#!/bin/sh
# Stops everything that start.sh started. With --purge it deletes the data too.
set -eu
caller=$PWD
cd "$(dirname "$0")"
. ./deploy/common.sh
case ${1:-} in
"" | --purge) ;;
*) fail "usage: cleanup.sh [--purge]" ;;
esac

if [ -z "$runner" ]; then
	echo "start.sh has started nothing with the data folder $NEWSLETT_DATA."
	exit 0
elif [ "$runner" = compose ]; then
	unset NEWSLETT_LISTEN NEWSLETT_READER_LISTEN NEWSLETT_PUBSUB_LISTEN NEWSLETT_PUBLISH_LISTEN # Compose cannot read "off"
	compose down ${1:+--volumes}
else
	[ -x bin/newslett ] || build
	bin/newslett stack down ${1:+--purge}
fi

if [ -n "${1:-}" ]; then
	rm -f "$runner_file" "$NEWSLETT_DATA/sampled"
	rmdir "$NEWSLETT_DATA" 2>/dev/null || true # it may hold files that are not ours
	echo "Newslett is stopped, and its data is deleted${NEWSLETT_MONGO_URI:+, except what is at NEWSLETT_MONGO_URI}."
else
	echo "Newslett is stopped. Its data is kept; ./cleanup.sh --purge deletes it."
fi
