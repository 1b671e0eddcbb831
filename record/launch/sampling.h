/* Readies the kernel for the recorder's perf events. */
#pragma once

/* Opens one for as long as ppwrun lives, so that the program does not wait for the first. */
void ppw_sampling_warm_up(void);
