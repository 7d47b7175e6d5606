#!/bin/sh
set -eu
[ ! -d /run/systemd/system ] || systemctl daemon-reload
if [ "$1" = purge ]; then
	rm -rf /var/cache/newslett
	echo "Newslett's data is kept, in /var/lib/newslett and /var/backups/newslett."
fi
