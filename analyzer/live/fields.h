/* The settings by name, each described once. A name is an option of `ppwprof monitor` and a key
 * of a settings file, and takes the same values in both. */
#pragma once

#include "analyzer/live/settings.h"

enum ppw_field_kind {
    PPW_FIELD_TEXT,
    PPW_FIELD_FLAG,
    PPW_FIELD_CHOICE,
    PPW_FIELD_WHOLE,
    PPW_FIELD_PORT,
    PPW_FIELD_SECONDS,
    PPW_FIELD_BYTES,
    PPW_FIELD_PERCENT,
    PPW_FIELD_TEXTS, /* each value is one more */
    PPW_FIELD_NAMES, /* each value is several more, with commas between */
    PPW_FIELD_METRIC,
    PPW_FIELD_EXPERIMENT,
    /* These only set other fields. */
    PPW_FIELD_SSH,
    PPW_FIELD_ADB,
    PPW_FIELD_PROBE_FILE,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a row reads best in this order. */
struct ppw_setting_field {
    const char *name;
    char letter;
    const char *value, *help; /* a flag has no value; one without help is only for files */
    enum ppw_field_kind kind;
    size_t offset;
    const char *const *names; /* of choices */
    const char *heading;      /* in the help, before it; or NULL */
};

/* In the order in which a file has them. A NULL name ends the list. */
extern const struct ppw_setting_field ppw_setting_fields[];
const struct ppw_setting_field *ppw_setting_field_find(const char *name); /* or NULL */

/* One file's or command line's changes. A metric belongs to the experiment before it, if any. */
struct ppw_settings_edit {
    ppw_monitor_settings *settings;
    struct ppw_experiment *experiment;
};

/* `text` is NULL to set a flag. */
bool ppw_settings_set(struct ppw_settings_edit *edit, const struct ppw_setting_field *field,
                      const char *text, GError **error);

static inline void *ppw_field_in(const ppw_monitor_settings *settings,
                                 const struct ppw_setting_field *field)
{
    return (char *)settings + field->offset;
}
