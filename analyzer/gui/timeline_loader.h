/* Makes a timeline's mosaics and ties on other threads: first quickly, then finer until exact. */
#pragma once

#include "analyzer/gui/run.h"
#include "analyzer/views/timeline/picture.h"

typedef struct ppw_loader ppw_loader;

/* The run must be open. `changed` is called on the main thread whenever there is more to show. */
ppw_loader *ppw_loader_new(struct ppw_open_run *run, void (*changed)(void *data), void *data);
void ppw_loader_redirect(ppw_loader *loader, void (*changed)(void *data));
/* Returns at once. Work under way is abandoned. */
void ppw_loader_free(ppw_loader *loader);

const GError *ppw_loader_error(const ppw_loader *loader);

/* Asks for what a picture needs. Never waits. */
void ppw_loader_want(ppw_loader *loader, const struct ppw_picture *picture);
/* Gives a picture what is at hand, lent until the next change. */
void ppw_loader_lend(const ppw_loader *loader, struct ppw_picture *picture);
/* Stops all work until the next ppw_loader_want(). */
void ppw_loader_rest(ppw_loader *loader);
/* Sentences on what is still under way or left out. Empty once the picture is whole and exact. */
char *ppw_loader_caveats(const ppw_loader *loader);

/* Calls `found` with the next or previous call of a name that contains `text`, or PPW_NO_CALL.
 * A later search replaces an earlier one. With `is_whole_name`, the name must be just that. */
void ppw_loader_find(ppw_loader *loader, const char *text, bool is_whole_name,
                     const struct ppw_call_place *from, bool backwards,
                     void (*found)(void *data, const struct ppw_call_place *call));
