/* The store's error domain. */
#include "format/store/error.h"

GQuark ppw_store_error_quark(void)
{
    return g_quark_from_static_string("ppw-store-error");
}

bool ppw_store_fail(GError **error, enum ppw_store_error code, const char *path, const char *format,
                    ...)
{
    static const char *const verdicts[] = {
        [PPW_STORE_ERROR_MISSING] = "is missing",
        [PPW_STORE_ERROR_TRUNCATED] = "is truncated",
        [PPW_STORE_ERROR_DAMAGED] = "is damaged",
        [PPW_STORE_ERROR_FOREIGN] = "is not a PPW file",
        [PPW_STORE_ERROR_TOO_NEW] = "is too new for this release of PPW",
        [PPW_STORE_ERROR_INVALID] = "was not written, because its records are invalid",
    };
    g_autofree char *cause = NULL;
    va_list arguments;

    va_start(arguments, format);
    cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, PPW_STORE_ERROR, code, "%s %s: %s", path, verdicts[code], cause);
    return false;
}

bool ppw_store_fail_errno(GError **error, const char *path, const char *action, int number)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(number), "%s cannot be %s: %s", path,
                action, g_strerror(number));
    return false;
}
