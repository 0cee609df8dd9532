#!/bin/sh
# On removal dpkg passes "remove", and rpm 0. Anything else is an upgrade.
set -eu
case "$1" in
remove | 0)
	if [ -d /run/systemd/system ]; then
		systemctl disable --now hivegate.service
	elif command -v systemctl >/dev/null; then
		systemctl disable hivegate.service # As in an image that is being built.
	fi
	;;
esac
