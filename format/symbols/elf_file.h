/* An ELF file mapped for reading, and the search for its separate debug file. */
#pragma once

#include <gelf.h>
#include <glib.h>

struct ppw_elf_file {
    Elf *elf;
    char *build_id; /* hexadecimal, or NULL */
    void *image;    /* the copy that `elf` reads, where no file lies behind it */
    int descriptor;
};

typedef struct ppw_elf_file ppw_elf_file;

/* The path "[vdso]" opens this kernel's vDSO. */
ppw_elf_file *ppw_elf_file_open(const char *path, GError **error);
void ppw_elf_file_close(ppw_elf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_elf_file, ppw_elf_file_close)

/* The debug file that belongs to `file`, which was opened from `path`; or NULL. Looks only on
 * local disks: beside the file, in the folders of $PPW_DEBUG_PATH, and in /usr/lib/debug. */
ppw_elf_file *ppw_elf_file_open_debug(const ppw_elf_file *file, const char *path);

/* The first section of that name which has contents, or NULL. */
Elf_Scn *ppw_elf_file_section(const ppw_elf_file *file, const char *name);
