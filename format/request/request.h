/* Requests for probes, as a flag or a line of a file has them: `NAME [OPTION=VALUE]...`.
 *
 *     counters events=page-faults set=cycles,instructions set=branches,branch-misses
 *     CPU load period=0.5
 *     ./libqueue.so
 *
 * Words are quoted as in a shell. docs/agent.md has the rest. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_REQUEST_MAX_BYTES 8192
#define PPW_REQUEST_MAX_FILE_BYTES (1 << 20)
#define PPW_MAX_REQUESTS 64

#define PPW_REQUEST_ERROR ppw_request_error_quark()
GQuark ppw_request_error_quark(void);

struct ppw_request {
    char *name;         /* a library's path as it is; else in lower case, with single blanks */
    GPtrArray *options; /* of "name=value", the name in lower case; without the period */
    uint64_t period_ns; /* 0 if it names none */
    bool is_off;        /* period=off */
};

struct ppw_request *ppw_request_parse(const char *text, GError **error);
void ppw_request_free(struct ppw_request *request);
typedef struct ppw_request ppw_request;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_request, ppw_request_free)

struct ppw_request *ppw_request_copy(const struct ppw_request *request);
/* Adds another's options, and takes its period if it has one. */
void ppw_request_extend(struct ppw_request *request, const struct ppw_request *more);
/* The same, but first drops the options that the other names. */
void ppw_request_override(struct ppw_request *request, const struct ppw_request *changes);

/* The `nth` value, from 0, of an option; or NULL. */
const char *ppw_request_option(const struct ppw_request *request, const char *name, unsigned nth);
/* One line that parses to the same request. */
char *ppw_request_text(const struct ppw_request *request);

/* The requests of a file, one a line, each checked and rewritten by ppw_request_text(). Errors name
 * the line. Free with g_strfreev(). */
char **ppw_requests_parse(const char *bytes, size_t size, GError **error);
char **ppw_requests_load(const char *path, GError **error);
