#!/bin/sh
set -eu
[ "$1" = configure ] || exit 0
getent passwd newslett >/dev/null ||
	useradd --system --user-group --home-dir /var/lib/newslett --shell /usr/sbin/nologin newslett
install -d -o newslett -g newslett -m 0700 /var/lib/newslett /var/cache/newslett /var/backups/newslett
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart newslett.service
fi
# It is not started yet, for it needs a MongoDB, and a restore must come first.
[ -n "${2:-}" ] || echo "Next: edit /etc/default/newslett, run 'newslett-admin doctor', and then 'systemctl enable --now newslett'."
