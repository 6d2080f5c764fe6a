#!/bin/sh
# Runs a command on a front end that has a bridge to the hosts "a" and "b". Start it in network,
# mount and UTS namespaces of its own: all three machines vanish with those, and reach nothing else.
set -eu
PATH=$PATH:/usr/sbin:/sbin

mount -t tmpfs none /run
printf '%s\n' '127.0.0.1 localhost' '192.0.2.1 a' '192.0.2.2 b' '192.0.2.9 front' >/run/hosts
mount --bind /run/hosts /etc/hosts
hostname front
ip link set lo up
ip link add lan type bridge
ip address add 192.0.2.9/24 dev lan
ip link set lan up
number=1
for host in a b; do
    ip netns add $host
    ip link add to-$host type veth peer name lan netns $host
    ip link set to-$host master lan up
    ip -n $host address add 192.0.2.$number/24 dev lan
    ip -n $host link set lan up
    ip -n $host link set lo up
    number=$((number + 1))
done
exec "$@"
