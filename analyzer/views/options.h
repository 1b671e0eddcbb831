/* The options of a query, each described once. The command line makes a flag of each row, and the
 * window a control. A new option is a field of struct ppw_query and a row in options.c. */
#pragma once

#include "analyzer/views/view.h"

/* What is typed, and the type of the field that takes it. */
enum ppw_value_kind {
    PPW_VALUE_FLAG,    /* nothing; bool */
    PPW_VALUE_CHOICE,  /* one of `names`; its place, as an enum or int64_t */
    PPW_VALUE_CHOICES, /* several of `names`, with commas; unsigned, a bit for each place */
    PPW_VALUE_WHOLE,   /* from `least` up; int64_t */
    PPW_VALUE_REAL,    /* from 0 up; double */
    PPW_VALUE_PERCENT, /* double, as a ratio */
    PPW_VALUE_SECONDS, /* int64_t nanoseconds */
    PPW_VALUE_BYTES,   /* perhaps with K, M or G; int64_t */
    PPW_VALUE_TEXT,    /* const char *, which lasts as long as the program */
    PPW_VALUE_TEXTS,   /* the option may be repeated; struct ppw_texts */
    PPW_VALUE_LINE,    /* FILE[:LINE]; the query's `file` and `line` */
};

struct ppw_query_option {
    const char *name;         /* on the command line, without the dashes */
    const char *value, *help; /* for --help and tooltips; a flag has no value */
    unsigned group;           /* the enum ppw_option that a view lists to take it */
    enum ppw_value_kind kind;
    size_t offset, size; /* of its field */
    int64_t least;
    const char *const *names; /* of choices, ending with NULL */

    /* For the window. */
    const char *title;         /* NULL for no control */
    const char *const *titles; /* of the choices; NULL to show their names */
    const char *unset; /* what leaving it out means; NULL if that is the first choice, or nothing */
    bool minor;        /* its control waits behind the Options button */
};

extern const struct ppw_query_option ppw_query_options[];
extern const uint32_t ppw_query_option_count;
const struct ppw_query_option *ppw_query_option_find(const char *name); /* or NULL */

/* These fail with PPW_VIEW_ERROR_USAGE. A flag ignores `text`. */
bool ppw_query_set(struct ppw_query *query, const struct ppw_query_option *option, const char *text,
                   GError **error);
/* The same for a field that is in no query, of any kind but PPW_VALUE_LINE. */
bool ppw_parse_value(const struct ppw_query_option *option, const char *text, void *field,
                     GError **error);
/* Once all are set: whether they go together. */
bool ppw_query_check(const struct ppw_query *query, GError **error);

/* For options that belong to no query. `name` is the option's. */
bool ppw_parse_choice(const char *name, const char *text, const char *const *names, int *choice,
                      GError **error);
bool ppw_parse_seconds(const char *name, const char *text, int64_t *time_ns, GError **error);
bool ppw_parse_whole(const char *name, const char *text, int64_t least, int64_t *number,
                     GError **error);
