/* Small pieces of plumbing that all parts of the agent share. */
#pragma once

#include "format/protocol/codec.h"

#define PPW_NS_PER_SECOND INT64_C(1000000000)

int64_t ppw_now_ns(void);

/* Appends the meaning of the errno `cause`, which also picks the error's code. Returns false. */
bool ppw_agent_fail(GError **error, int cause, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Closes it unless it is negative, and sets it to -1. */
void ppw_close(int *descriptor);
/* The standard streams go too. */
void ppw_close_all_but(int first, int second, int third);
/* Opens /dev/null for each that is closed, so that no file of ours takes its number. */
void ppw_fill_standard_streams(void);
/* Returns 0 or an errno. */
int ppw_write_at(int descriptor, const void *bytes, size_t size, int64_t offset);

/* A descriptor that becomes readable when the process ends, or -1. */
int ppw_process_descriptor(int pid);
/* The numbers among the names in a folder of /proc, as a new array of int. */
GArray *ppw_list_ids(const char *folder);
/* The texts in a buffer that each end in a NUL. Free with g_strfreev(). */
char **ppw_split_at_nuls(const char *bytes, size_t size);
/* The same for a file in a process's folder in /proc. NULL, with errno set, if it cannot be read.
 */
char **ppw_process_texts(int pid, const char *file);
