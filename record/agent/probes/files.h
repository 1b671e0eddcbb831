/* Reading the kernel's text files, cheaply and often. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_TASK_NAME_BYTES 16

/* A descriptor to keep, or -1 with errno set. */
int ppw_file_open(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Once the low numbers run short, moves a descriptor past the soft limit, which the agent leaves as
 * it is for its programs to inherit. It passes -1 on. */
int ppw_descriptor_keep(int descriptor);
/* It accepts -1. */
void ppw_file_close(int descriptor);

/* What the file says now, or NULL with errno set. All files share the memory that these lend. */
char *ppw_file_reread(int descriptor);
char *ppw_file_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* These three accept NULL for the text. */

/* False unless the text begins with so many numbers. */
bool ppw_text_numbers(const char *text, uint64_t *numbers, unsigned count);
/* The number after a label, such as "MemTotal:", at the start of a line. */
bool ppw_text_labelled(const char *text, const char *label, uint64_t *number);
/* What follows the name and the state in a task's `stat`: its fields from the fourth on. */
const char *ppw_stat_fields(const char *text);

/* Takes the text of a task's `comm`. NULL leaves the name as it is. */
void ppw_task_name_take(char name[PPW_TASK_NAME_BYTES], const char *text);

/* The numbers, as ints, of the CPUs that are online. */
GArray *ppw_online_cpus(void);
