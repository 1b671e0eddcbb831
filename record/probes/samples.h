/* The sample probe: clocks that interrupt a thread as it uses the CPU, and the signal they send. */
#pragma once

#include "record/runtime/lane.h"

#include <signal.h>

/* Ignored by default, so one that outlives its handler, as across exec, does no harm. */
#define PPW_SAMPLE_SIGNAL SIGURG

void ppw_samples_start(void);
void ppw_samples_thread_begin(struct ppw_lane *lane);
void ppw_samples_thread_end(struct ppw_lane *lane);
/* Stops every thread's clocks for good. Call with signals blocked. */
void ppw_samples_stop(void);

/* Installs the handler unless the program has one. */
bool ppw_sample_signal_take(void (*handler)(int, siginfo_t *, void *));
bool ppw_sample_signal_is_borrowed(void);
/* In the handler. Our SA_RESTART may have restarted a call that a signal of the program's should
 * have ended with EINTR, and the program would then block for ever. `may_end_wait` says that since
 * its last sample the thread has met a tick in the kernel, and has waited. */
void ppw_sample_undo_restart(ucontext_t *context, bool may_end_wait);
/* Gives the handler a stack, since the program's may be nearly full; or takes it away. */
void ppw_sample_signal_stack(void *memory, size_t size);
/* Whether the program believes that this thread blocks the signal. */
bool ppw_sample_signal_seems_blocked(void);
/* At a thread's start: unblocks the signal, but keeps what the program believes. */
void ppw_sample_signal_adopt(bool inherited);
