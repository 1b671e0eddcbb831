#include "format/foreign/otf2/library.h"

const char *const ppw_otf2_attribute_names[] = {
    [PPW_OTF2_PLACE] = "SOURCE_CODE_LOCATION",
    [PPW_OTF2_CONTEXT] = PPW_OTF2_PREFIX "context",
    [PPW_OTF2_VARIANT] = PPW_OTF2_PREFIX "variant",
    [PPW_OTF2_KEY] = PPW_OTF2_PREFIX "key",
};

static _Thread_local char complaint[512];
static _Thread_local bool has_complaint;

/* The first is the cause; the library repeats it at each level on the way up. */
static OTF2_ErrorCode note(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *file,
                           G_GNUC_UNUSED uint64_t line, G_GNUC_UNUSED const char *function,
                           OTF2_ErrorCode code, const char *format, va_list arguments)
{
    if (!has_complaint && code > OTF2_SUCCESS) {
        g_autofree char *detail = g_strdup_vprintf(format ? format : "", arguments);

        g_snprintf(complaint, sizeof complaint, "%s (%s)", OTF2_Error_GetDescription(code), detail);
        has_complaint = true;
    }
    return code;
}

void ppw_otf2_catch_errors(void)
{
    OTF2_Error_RegisterCallback(note, NULL);
}

bool ppw_otf2_has_complaint(void)
{
    return has_complaint;
}

const char *ppw_otf2_take_complaint(void)
{
    bool had_one = has_complaint;

    has_complaint = false;
    return had_one ? complaint : NULL;
}

bool ppw_otf2_fail(GError **error, const char *path, const char *action)
{
    const char *cause = ppw_otf2_take_complaint();

    g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED, "%s cannot be %s: %s", path,
                action, cause ? cause : "libotf2 gives no reason");
    return false;
}

/* g_direct_hash() drops the upper half, where Score-P has a location's thread. */
static guint hash_id(gconstpointer id)
{
    return GPOINTER_TO_SIZE(id) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

GHashTable *ppw_otf2_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_id, NULL, NULL, free_value);
}
