/* What the agent and ppwrun agree on. ppwrun does the heavy work in a process of its own, so the
 * agent links neither SQLite nor libdw, and its readings go on meanwhile.
 *
 * A recording has a folder DIR, which holds the agent's journal and perhaps the program's spools.
 * Times in the journal are CLOCK_MONOTONIC. Each command exits with 0, or says why not in a line
 * on standard error.
 *
 *   ppwrun --prepare=DIR [--trace, triggers, any recording option] -- COMMAND...
 *       Runs nothing. Makes DIR/spools and prints the whole environment under which COMMAND
 *       records there, each NAME=VALUE ended by a NUL. It starts from its own environment.
 *
 *   ppwrun --pack=DIR --output=F.ppw [--journal=FILE]
 *       Writes the journal, the spools or both as one run, and removes nothing. A journal may end
 *       anywhere, as when the agent was killed. FILE stands in for DIR/journal, and must allow
 *       seeking, as a memfd under /proc/self/fd does.
 *
 *   ppwrun --pack=DIR --snapshot --output=F.ppw
 *       The program as it stands now, without the journal: the whole profile, and a trace of
 *       bounded size. It only reads the spools. */
#pragma once

#include <stdbool.h>

#define PPW_MONITORED_JOURNAL "journal"
#define PPW_MONITORED_SPOOLS "spools"

/* The exit status of --pack when nothing has been recorded yet. */
#define PPW_EXIT_NOTHING_RECORDED 3

/* Starts or stops tracing in every process that records into DIR/spools, and in those that start
 * later. It needs --trace, or --trace-off to begin stopped. The profile goes on. It waits for
 * nothing, and returns 0 or an errno. */
int ppw_steer_tracing(const char *spool_folder, bool is_on);
