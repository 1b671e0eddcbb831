#!/usr/bin/env bash
# Records two revisions of an example at four sizes into FOLDER, and opens them as a workspace.
# REPEATS in the environment replaces the five runs of each size that a sound verdict needs.
set -euo pipefail

usage() {
    echo "usage: demo.sh FOLDER [mpi|threads]" >&2
    exit 2
}

(($# == 1 || $# == 2)) || usage
case ${2:-mpi} in
mpi)
    program=heat before=blocking after=overlapped change=-DOVERLAP compile=(ppwmpicc)
    # Open MPI needs leave to run as root and with more ranks than cores, and needs no network here.
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
        OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 \
        OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    export HWLOC_COMPONENTS=-gl # or each rank opens every X display, in search of GPUs
    record() { ppwrun --trace --output="$1" mpirun -n "$3" "$2"; }
    ;;
threads)
    program=kmeans before=shared-sums after=private-sums change=-DPRIVATE_SUMS
    compile=(ppwcc -pthread)
    record() { ppwrun --trace --output="$1" "$2" "$3"; }
    ;;
*) usage ;;
esac
source=$(realpath "$(dirname "$0")/$program.c")
mkdir -p -- "$1"
cd -- "$1"
workspace=$program.pbw
rm -f "$workspace"

"${compile[@]}" -O2 "$source" -o "$program-$before"
"${compile[@]}" -O2 "$change" "$source" -o "$program-$after"
# The revisions take turns, so that a drift in the machine's speed falls on both.
repeats=${REPEATS:-5}
for size in 1 2 4 8; do
    echo "Recording $before and $after at size $size, runs of each: $repeats"
    for ((repeat = 1; repeat <= repeats; repeat++)); do
        for name in "$before" "$after"; do
            record "$name-$size-$repeat.ppw" "./$program-$name" "$size" >"$name-$size.txt"
            ppwprof workspace "$workspace" add "$name" "$name-$size-$repeat.ppw"
        done
    done
done
echo "The workspace is $PWD/$workspace"

if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]] && command -v ppw >/dev/null; then
    exec ppw "$workspace"
fi
echo
ppwprof scaling "$workspace"
echo
ppwprof compare --workspace="$workspace" "$before" "$after" --top=12
