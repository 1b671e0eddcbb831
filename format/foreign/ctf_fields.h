/* Writes the fields of a CTF event as text. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

/* Appends a structure's members as "a = 1, b = "two"", but for those in `omitted`, which ends with
 * NULL. It stops soon after `limit` bytes. `structure` may be NULL. */
void ppw_ctf_append_fields(GString *text, const bt_field *structure, const char *const *omitted,
                           size_t limit);
