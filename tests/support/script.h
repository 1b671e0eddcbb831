/* The state of ppw-script, whose language scripted.py describes. A mistake ends the program. */
#pragma once

#include "format/store/builder.h"

struct script {
    ppw_writer *writer;
    ppw_builder *builder;
    GHashTable *files, *regions, *sites; /* a name to its id */
    ppw_track *track;
    uint32_t process_count, thread_count; /* so far, and threads in the last process */
    bool has_many_processes;
    int32_t rank;
};

/* Cuts `text` up in place, at line ends and semicolons outside quotes. */
GPtrArray *script_split(char *text);

/* The statement that a failure's message quotes. */
extern const char *script_statement;
_Noreturn void script_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A statement's words are used up as they are read. */
char *script_word(GQueue *words);
/* The value of a word KEY=VALUE, or `fallback`. */
const char *script_option(GQueue *words, const char *key, const char *fallback);
int64_t script_number_option(GQueue *words, const char *key, int64_t fallback);
int64_t script_number(const char *word);
/* The word's place in a list that ends with NULL. */
int script_choice(const char *word, const char *const *choices);

/* NAME or NAME@FILE:LINE. A region not yet defined gets `kind`. */
uint32_t script_site(struct script *script, const char *name, enum ppw_region_kind kind);
void script_event(struct script *script, const struct ppw_event *event);

void script_process(struct script *script, GQueue *words);
void script_thread(struct script *script, GQueue *words);
void script_generate(struct script *script, GQueue *words);
