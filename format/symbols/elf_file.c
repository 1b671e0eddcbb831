/* Maps ELF files, and finds separate debug files by build id and by debug link. */
#include "format/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static void map_vdso(ppw_elf_file *file)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

    if (!header)
        return;

    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    file->image = memcpy(g_malloc(size), header, size);
    file->elf = elf_memory(file->image, size);
}

static char *read_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

    if (size <= 0)
        return NULL;

    GString *text = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const unsigned char *)bytes)[i]);
    return g_string_free(text, FALSE);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_elf_file *ppw_elf_file_open(const char *path, GError **error)
{
    g_autoptr(ppw_elf_file) file = g_new0(ppw_elf_file, 1);

    file->descriptor = -1;
    elf_version(EV_CURRENT);
    if (g_str_equal(path, "[vdso]")) {
        map_vdso(file);
    } else if ((file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0) {
        file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    } else {
        int cause = errno;

        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot read %s: %s", path,
                    g_strerror(cause));
        return NULL;
    }
    if (elf_kind(file->elf) != ELF_K_ELF) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not an ELF file", path);
        return NULL;
    }
    file->build_id = read_build_id(file->elf);
    return g_steal_pointer(&file);
}

void ppw_elf_file_close(ppw_elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->image);
    g_free(file->build_id);
    g_free(file);
}

Elf_Scn *ppw_elf_file_section(const ppw_elf_file *file, const char *name)
{
    size_t names;

    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;

        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(file->elf, names, header.sh_name), name) == 0)
            return section;
    }
    return NULL;
}

/* The debug link's checksum means reading the whole candidate, so it is the last resort. */
static bool belongs_to(const ppw_elf_file *candidate, const ppw_elf_file *file, GElf_Word checksum)
{
    if (file->build_id)
        return g_strcmp0(candidate->build_id, file->build_id) == 0;

    size_t size;
    const char *bytes = elf_rawfile(candidate->elf, &size);
    return bytes && libdeflate_crc32(0, bytes, size) == checksum;
}

ppw_elf_file *ppw_elf_file_open_debug(const ppw_elf_file *file, const char *path)
{
    const char *users = g_getenv("PPW_DEBUG_PATH");
    g_autofree char *search = users && *users ? g_strconcat(users, ":" SYSTEM_DEBUG_FOLDER, NULL)
                                              : g_strdup(SYSTEM_DEBUG_FOLDER);
    g_auto(GStrv) roots = g_strsplit(search, ":", -1);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    g_autofree char *real = realpath(path, NULL);

    for (char **root = roots; file->build_id && *root; root++)
        g_ptr_array_add(candidates, g_strdup_printf("%s/.build-id/%.2s/%s.debug", *root,
                                                    file->build_id, file->build_id + 2));
    if (link && real) {
        g_autofree char *folder = g_path_get_dirname(real);

        g_ptr_array_add(candidates, g_build_filename(folder, link, NULL));
        g_ptr_array_add(candidates, g_build_filename(folder, ".debug", link, NULL));
        for (char **root = roots; *root; root++)
            g_ptr_array_add(candidates, g_build_filename(*root, folder, link, NULL));
    }
    for (guint i = 0; i < candidates->len; i++) {
        if (g_strcmp0(candidates->pdata[i], real) == 0)
            continue;

        g_autoptr(ppw_elf_file) candidate = ppw_elf_file_open(candidates->pdata[i], NULL);
        if (candidate && belongs_to(candidate, file, checksum))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
