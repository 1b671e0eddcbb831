/* The store's error domain. */
#include "format/store/error.h"

GQuark ppw_store_error_quark(void)
{
    return g_quark_from_static_string("ppw-store-error");
}
