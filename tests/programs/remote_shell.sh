#!/bin/sh
# Stands in for ssh: runs the command here, with a host name of its own, an empty environment and
# another working directory. The address 127.0.0.N becomes the host nodeN. On node3, the
# directory that $MISSING names is empty.
while [ "${1#-}" != "$1" ]; do shift; done
host=node${1##*.}
shift
cd / || exit
[ "$(id -u)" -eq 0 ] || as_root=--map-root-user
[ "$host" != node3 ] || hide=${MISSING:+"mount -t tmpfs none $MISSING &&"}
exec env -i PATH=/usr/bin:/bin HOME="$HOME" unshare ${as_root:+"$as_root"} --uts --mount \
    sh -c "hostname $host && ${hide-} $*"
