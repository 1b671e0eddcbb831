#!/bin/sh
# Builds, records and analyses a program with the PPW on PATH, and checks the known answers.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cat >job.c <<'SOURCE'
#include <ppw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void step(volatile long *sum) { *sum += 2; }

static void *work(void *sum)
{
    ppw_phase_begin("solve");
    for (int i = 0; i < 21; i++)
        step(sum);
    ppw_phase_end("solve");
    return NULL;
}

int main(void)
{
    long *sums = calloc(2, sizeof *sums);
    pthread_t other;

    pthread_create(&other, NULL, work, &sums[1]);
    work(&sums[0]);
    pthread_join(other, NULL);
    printf("%ld\n", sums[0] + sums[1]);
}
SOURCE

expect() {
    [ "$2" = "$3" ] || { echo "main job: $1 is '$2', not '$3'" >&2; exit 1; }
}

calls() {
    ppwprof job.ppw --format=csv | tr -d '\r' | awk -F, -v name="$1" '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
        $column["name"] == name { print $column["calls"] }'
}

record() {
    rm -f job.ppw
    printed=$(ppwrun --output=job.ppw "$@" ./job)
    expect "the program's output" "$printed" 84
    ppwprof check job.ppw
    expect "the count of steps" "$(calls step)" 42
    expect "the count of phases" "$(calls solve)" 2
}

ppwcc -O2 -pthread -static job.c -o job
record
ppwcc -O2 -pthread job.c -o job
record --trace --heap --io
ppwprof source job.ppw job.c | cmp - job.c
ppwprof flame job.ppw --output=flame.png
expect "the picture's kind" "$(head -c 4 flame.png | tail -c 3)" PNG
ppwprof job.ppw --metric=twice=2*calls --format=csv | grep -q twice
ppwhelp recording | grep -q ppwrun
echo "main job: passed with $(command -v ppwrun), as $(id -un)"
