#!/bin/sh
# Runs a newslett command as the service's user, and with its settings.
set -eu
if [ "$(id -u)" -ne 0 ]; then
	echo "newslett-admin must be run as root, as with sudo." >&2
	exit 1
fi
set -a
# shellcheck source=deploy/debian/settings
. /etc/default/newslett
exec setpriv --reuid newslett --regid newslett --init-groups env HOME=/var/lib/newslett /usr/bin/newslett "$@"
