/* Spool folders on the hosts of a crew. One that the leader cannot see has a stand-in, whose calls
 * of spool_folder.h go to a helper on its host. */
#pragma once

#include "format/crew/crew.h"
#include "record/launch/spool_folder.h"

extern const struct ppw_trade ppw_folders_trade;

/* ppw_leftovers_find() on every host. Each folder gets the ranks that see it as its readers. */
GPtrArray *ppw_far_folders_find(char **places);

enum ppw_folder_errand {
    PPW_FOLDER_FIND,
    PPW_FOLDER_READ,
    PPW_FOLDER_HAS,
    PPW_FOLDER_NOTE,
    PPW_FOLDER_SURVEY,
    PPW_FOLDER_IS_LIVE,
    PPW_FOLDER_CLAIM,
    PPW_FOLDER_REMOVE,
};

/* What one of those calls takes, and what it gives. */
struct ppw_folder_call {
    enum ppw_folder_errand errand;
    const char *name, *text;
    int number;
};

struct ppw_folder_answer {
    char *text; /* for g_free(); only a READ has any */
    bool flag;
    struct ppw_survey survey;
};

struct ppw_folder_answer ppw_far_folder_call(const ppw_spool_folder *folder,
                                             struct ppw_folder_call call);
