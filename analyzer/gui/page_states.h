/* What a page shows: its content under the notices, a message, or the progress of its work. */
#pragma once

#include "analyzer/gui/result.h"

#include <gtk/gtk.h>

struct ppw_page_states;

/* `cancel` is called for the Cancel button. */
struct ppw_page_states *ppw_page_states_new(GtkWidget *content, void (*cancel)(void *data),
                                            void *data);
GtkWidget *ppw_page_states_widget(const struct ppw_page_states *states);

enum ppw_remedy {
    PPW_REMEDY_NONE = 0,
    PPW_REMEDY_LOCATE = 1 << 0,
    PPW_REMEDY_RELOAD = 1 << 1,
    PPW_REMEDY_RESUME = 1 << 2,
};

/* `remark`, unless NULL, comes before the table's notices. */
void ppw_page_states_show_content(struct ppw_page_states *states, const struct ppw_table *table,
                                  const char *remark);
void ppw_page_states_show_message(struct ppw_page_states *states, const char *heading,
                                  const char *text, unsigned remedies);
/* After a moment, unless `at_once`: a quick answer replaces the one before without a flash.
 * The result's runs may still be loading. */
void ppw_page_states_show_work(struct ppw_page_states *states, struct ppw_result *result,
                               bool at_once);
bool ppw_page_states_is_working(const struct ppw_page_states *states);
