/* Keeps a manifest as a serialised GVariant, which takes paths of any bytes. */
#include "record/launch/manifest.h"

#include "record/launch/report.h"

#define MAGIC "PPW spool manifest 2"

GBytes *ppw_manifest_to_bytes(const ppw_manifest *manifest)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(g_variant_new(
        "(s^ay^ay^as^ayuuubbxtx)", MAGIC, manifest->output, manifest->link ? manifest->link : "",
        manifest->facts, manifest->host, manifest->nodes, manifest->launchers, manifest->ranks,
        manifest->is_part, manifest->has_front, manifest->started_us, manifest->launched.ticks,
        manifest->launched.ns));

    return g_variant_get_data_as_bytes(value);
}

bool ppw_manifest_save(const ppw_manifest *manifest, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = ppw_manifest_to_bytes(manifest);

    return g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}

ppw_manifest *ppw_manifest_load(const char *path, GError **error)
{
    char *bytes;
    gsize size;

    if (!g_file_get_contents(path, &bytes, &size, error))
        return NULL;

    g_autoptr(GBytes) held = g_bytes_new_take(bytes, size);

    return ppw_manifest_from_bytes(held, path, error);
}

ppw_manifest *ppw_manifest_from_bytes(GBytes *bytes, const char *path, GError **error)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(
        g_variant_new_from_bytes(G_VARIANT_TYPE("(sayayasayuuubbxtx)"), bytes, FALSE));
    g_autoptr(ppw_manifest) manifest = g_new0(ppw_manifest, 1);
    const char *magic;
    g_variant_get(value, "(&s^ay^ay^as^ayuuubbxtx)", &magic, &manifest->output, &manifest->link,
                  &manifest->facts, &manifest->host, &manifest->nodes, &manifest->launchers,
                  &manifest->ranks, &manifest->is_part, &manifest->has_front, &manifest->started_us,
                  &manifest->launched.ticks, &manifest->launched.ns);
    if (!g_variant_is_normal_form(value) || !g_str_equal(magic, MAGIC) ||
        !g_path_is_absolute(manifest->output) || g_strv_length(manifest->facts) % 2) {
        ppw_refuse(error, "%s is damaged, or from another version of PPW", path);
        return NULL;
    }
    if (!*manifest->link)
        g_clear_pointer(&manifest->link, g_free);
    return g_steal_pointer(&manifest);
}

void ppw_manifest_free(ppw_manifest *manifest)
{
    if (!manifest)
        return;
    g_free(manifest->output);
    g_free(manifest->link);
    g_free(manifest->host);
    g_strfreev(manifest->facts);
    g_free(manifest);
}
