/* Gives an importer the sites of functions and lines, by their addresses in binaries. */
#pragma once

#include "format/store/builder.h"

typedef struct ppw_places ppw_places;
typedef struct ppw_binary ppw_binary;

ppw_places *ppw_places_new(ppw_writer *writer, ppw_builder *builder);
void ppw_places_free(ppw_places *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_places, ppw_places_free)

/* It belongs to `places`, and is opened only when it is needed. `build_id` may be NULL. */
ppw_binary *ppw_places_binary(ppw_places *places, const char *path, const char *build_id);
/* Why it cannot name addresses, or NULL if it can. */
const GError *ppw_binary_problem(ppw_binary *binary);

/* An address of the binary's own; or with a NULL binary, one of a process. */
struct ppw_address {
    ppw_binary *binary;
    uint64_t address;
};

/* The function that holds `function`, as called from the line that holds `line`. What cannot be
 * named is called by its address. */
uint32_t ppw_places_site(ppw_places *places, struct ppw_address function, struct ppw_address line);
/* A region that has no address, called from nowhere. */
uint32_t ppw_places_named_site(ppw_places *places, const char *name, enum ppw_region_kind kind,
                               enum ppw_region_class class);
/* A sentence on the addresses that could not be named, for g_free(); or NULL. */
char *ppw_places_describe_unnamed(const ppw_places *places);
