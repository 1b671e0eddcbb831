/* psrun's report of the memory, time and faults that a program used. */
#pragma once

/* Forks, and returns in the child. The parent looks at the child every so many seconds, writes
 * PREFIX-resources.PID.xml when that ends, and ends as it did. */
void ppw_ps_watch_resources(const char *prefix, const char *command, long seconds);
