/* Builds argument lists and runs them, with no shell in between. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A list of strings that owns them. `first` may be NULL. */
GPtrArray *words_new(const GPtrArray *first);
void words_add(GPtrArray *words, ...) G_GNUC_NULL_TERMINATED;
void words_add_all(GPtrArray *words, const GPtrArray *more);
/* The words as a shell would need them. */
char *words_join(const GPtrArray *words);

/* From now on, print each command before it runs. */
void process_echo_commands(void);
void process_echo(const GPtrArray *words);

/* Becomes the command. Returns only on failure. */
void process_replace(GPtrArray *words, GError **error);

/* Starts a command with our streams and descriptors; `input`, if given, is its standard input. */
bool process_start(GPtrArray *words, GBytes *input, GPid *child, GError **error);
/* Returns the status as waitpid() gives it. */
int process_wait(GPid child);

enum process_stream {
    PROCESS_STDOUT,
    PROCESS_STDERR,
};

/* Runs a command of our own, unseen by the user and by ccache, and returns what it wrote on one
 * stream. NULL if it failed. */
GBytes *process_capture(GPtrArray *words, GBytes *input, enum process_stream stream);
char *process_capture_text(GPtrArray *words, enum process_stream stream);
