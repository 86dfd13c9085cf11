# Runs a command beside a web server that answers for every name below, and logs what it serves.
# Start it in network and mount namespaces of its own.
set -eu
export PATH="$PATH:/usr/sbin:/sbin"

ip link set lo up
ip address add 203.0.113.7/32 dev lo
ip address add 10.9.9.9/32 dev lo
cat > "$TMPDIR/hosts" <<HOSTS
203.0.113.7 docs.test other.test a.wild.test api.vercel.com api.github.com
10.9.9.9 private.wild.test
127.0.0.1 loopback.wild.test
HOSTS
mount --bind "$TMPDIR/hosts" /etc/hosts

exec node "$(dirname "$0")/internet.js" "$TMPDIR/served" "$@"
