#!/bin/sh
# two_hosts.sh COMMAND...: runs two ranks of Open MPI in network namespaces that a veth pair joins.
# Start it under `unshare --net`. The link's near end is "near", and the file "host" gets this pid.
# It is also the remote shell: two_hosts.sh ADDRESS COMMAND, with FAR_PID set.
set -eu
if [ -n "${FAR_PID-}" ]; then
    shift
    exec nsenter -t "$FAR_PID" --net --uts sh -c "$*"
fi

unshare --net --uts sleep infinity &
export FAR_PID=$!
trap 'kill $FAR_PID' EXIT
until [ "$(cat "/proc/$FAR_PID/comm")" = sleep ]; do sleep 0.01; done
ip link add near type veth peer name far netns "$FAR_PID"
ip address add 10.9.0.1/24 dev near
ip link set near up
ip link set lo up
"$0" far 'hostname far; ip address add 10.9.0.2/24 dev far; ip link set far up; ip link set lo up'
echo $$ >host
mpirun.openmpi --host 10.9.0.1,10.9.0.2 --mca plm_rsh_agent "$0" --mca btl tcp,self --bind-to none "$@"
