/* Call sites that a runtime names by file and line. Each has a word that stands in for the address
 * of a call and is no address. None of this takes a lock. */
#pragma once

#include <stdint.h>

/* Stands in for a return address; 0 if the place is unknown. `file` lasts as long as the process.
 */
uintptr_t ppw_named_line(const char *file, uint32_t line);
/* For that word less 1, as for an address inside a call: its file, or NULL for a real address. */
const char *ppw_named_line_file(uintptr_t caller, uint32_t *line);
