#!/usr/bin/env bash
# Records two revisions of kmeans.c at four sizes into FOLDER, and opens them as a workspace.
set -euo pipefail

if (($# != 1)); then
    echo "usage: demo.sh FOLDER" >&2
    exit 2
fi
source=$(realpath "$(dirname "$0")/kmeans.c")
mkdir -p -- "$1"
cd -- "$1"
workspace=kmeans.pbw
rm -f "$workspace"

# record_revision NAME [COMPILER-FLAG...]
record_revision() {
    local name=$1 threads runs=()
    shift
    ppwcc -O2 -pthread "$@" "$source" -o "kmeans-$name"
    for threads in 1 2 4 8; do
        runs+=("$name-$threads.ppw")
        ppwrun --trace --output="${runs[-1]}" "./kmeans-$name" "$threads" >"$name-$threads.txt"
    done
    ppwprof workspace "$workspace" add "$name" "${runs[@]}"
}

record_revision shared-sums
record_revision private-sums -DPRIVATE_SUMS
echo "The workspace is $PWD/$workspace"
if (($(nproc) < 8)); then
    echo "This machine has $(nproc) processors, so more threads than that cannot be faster."
fi

if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]] && command -v ppw >/dev/null; then
    exec ppw "$workspace"
fi
echo
ppwprof scaling "$workspace"
echo
ppwprof compare --workspace="$workspace" shared-sums private-sums
