#!/usr/bin/env bash
# Records two revisions of an example at four sizes into FOLDER, and opens them as a workspace.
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

# record_revision NAME [COMPILER-FLAG...]
record_revision() {
    local name=$1 size runs=()
    shift
    "${compile[@]}" -O2 "$@" "$source" -o "$program-$name"
    for size in 1 2 4 8; do
        runs+=("$name-$size.ppw")
        record "${runs[-1]}" "./$program-$name" "$size" >"$name-$size.txt"
    done
    ppwprof workspace "$workspace" add "$name" "${runs[@]}"
}

record_revision "$before"
record_revision "$after" "$change"
echo "The workspace is $PWD/$workspace"
if (($(nproc) < 8)); then
    echo "This machine has $(nproc) processors, so runs that are larger than that cannot be faster."
fi

if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]] && command -v ppw >/dev/null; then
    exec ppw "$workspace"
fi
echo
ppwprof scaling "$workspace"
echo
ppwprof compare --workspace="$workspace" "$before" "$after"
