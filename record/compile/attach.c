/* Puts a snapshot into the compiler's finished output. Because the compiler never sees it, it
 * cannot disturb diagnostics, dependency files, precompiled headers or a cache behind us. */
#include "record/compile/attach.h"

#include "format/symbols/snapshot_layout.h"
#include "record/compile/elf_append.h"
#include "record/compile/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef SHF_GNU_RETAIN
#define SHF_GNU_RETAIN (1u << 21)
#endif

#define GCC_LTO_PREFIX ".gnu.debuglto_"
#define BITCODE_MAGIC "BC\xc0\xde"

enum {
    BITCODE_MAGIC_BYTES = sizeof BITCODE_MAGIC - 1
};

/* The old contents followed by `tail`, and then begun by `head` if that is given. */
struct change {
    GBytes *old;
    const void *tail;
    size_t tail_size;
    const Elf64_Ehdr *head;
};

static bool write_at(int file, const char *bytes, size_t size, off_t offset)
{
    for (ssize_t written; size > 0; bytes += written, offset += written, size -= written)
        if ((written = pwrite(file, bytes, size, offset)) < 0)
            return false;
    return true;
}

/* ccache may hand out a read-only hard link into its store, which has to stay as it is. */
static bool make_private(const char *path, GBytes *contents, GError **error)
{
    struct stat status;
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);

    if (stat(path, &status) == 0 && status.st_nlink == 1 && (status.st_mode & S_IWUSR))
        return true;
    if (!g_file_set_contents(path, bytes, size, error))
        return false;
    chmod(path, (status.st_mode & 0777) | S_IWUSR);
    return true;
}

/* The header goes last, so that the file is valid at every moment. */
static bool apply(const char *path, const struct change *change, GError **error)
{
    if (!make_private(path, change->old, error))
        return false;

    off_t end = g_bytes_get_size(change->old);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0 && write_at(file, change->tail, change->tail_size, end) &&
                   (!change->head || write_at(file, (void *)change->head, sizeof *change->head, 0));
    int cause = errno;

    if (file >= 0 && close(file) != 0 && written) {
        written = false;
        cause = errno;
    }
    if (!written)
        g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(cause), g_strerror(cause));
    return written;
}

static bool attach_to_elf(const char *path, GBytes *old, struct elf_table *table,
                          const GPtrArray *strings, GError **error)
{
    g_autoptr(GString) contents = g_string_new(NULL);

    for (guint i = 0; i < strings->len; i++)
        g_string_append_len(contents, strings->pdata[i], strlen(strings->pdata[i]) + 1);
    if (elf_table_has(table, ".debug_line") || elf_table_has(table, ".zdebug_line"))
        elf_table_add_strings(table, PPW_SNAPSHOT_SECTION, 0, contents);
    if (elf_table_has(table, GCC_LTO_PREFIX ".debug_info")) {
        /* The linker drops an LTO object, but GCC first copies the sections with this prefix into
         * an object of their own. That has no code, so --gc-sections would drop ours from it. */
        elf_table_add_strings(table, GCC_LTO_PREFIX PPW_SNAPSHOT_SECTION,
                              SHF_EXCLUDE | SHF_GNU_RETAIN, contents);
        table->header.e_ident[EI_OSABI] = ELFOSABI_GNU;
    }
    if (table->tail->len == 0)
        return true;
    elf_table_finish(table);
    return apply(path, &(struct change){ old, table->tail->data, table->tail->len, &table->header },
                 error);
}

/* LLVM text for a module that is nothing but the section. */
static GBytes *snapshot_module(const GPtrArray *strings)
{
    GString *text = g_string_new("module asm \".pushsection " PPW_SNAPSHOT_SECTION
                                 ",\\22MSR\\22,%progbits,1\"\n");

    for (guint i = 0; i < strings->len; i++) {
        g_string_append(text, "module asm \".string \\22");
        for (const char *at = strings->pdata[i]; *at; at++) {
            if (strchr("\"\\\n", *at))
                g_string_append_printf(text, "\\5C%03o", *at);
            else
                g_string_append_c(text, *at);
        }
        g_string_append(text, "\\22\"\n");
    }
    g_string_append(text, "module asm \".popsection\"\n");
    return g_string_free_to_bytes(text);
}

static bool is_bitcode(GBytes *file)
{
    return g_bytes_get_size(file) > BITCODE_MAGIC_BYTES &&
           memcmp(g_bytes_get_data(file, NULL), BITCODE_MAGIC, BITCODE_MAGIC_BYTES) == 0;
}

/* A bitcode file may hold several modules after one magic number, as `llvm-cat -b` writes them.
 * Only one of them may be for ThinLTO. */
static bool attach_to_bitcode(const struct command *command, const struct compiler *compiler,
                              const char *path, GBytes *old, const GPtrArray *strings,
                              GError **error)
{
    g_autoptr(GPtrArray) words = compiler_for_target(compiler, command);
    g_autoptr(GBytes) text = snapshot_module(strings);

    words_add(words, "-w", "-flto=full", "-c", "-x", "ir", "-", "-o", "-", NULL);

    g_autoptr(GBytes) module = process_capture(words, text, PROCESS_STDOUT);
    if (!module || !is_bitcode(module)) {
        g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                            "the compiler did not turn it into bitcode");
        return false;
    }

    gsize size;
    const char *bytes = g_bytes_get_data(module, &size);
    return apply(
        path,
        &(struct change){ old, bytes + BITCODE_MAGIC_BYTES, size - BITCODE_MAGIC_BYTES, NULL },
        error);
}

bool attach_snapshot(const struct command *command, const struct compiler *compiler,
                     const char *output, const GPtrArray *strings, GError **error)
{
    g_autoptr(GMappedFile) mapping = g_mapped_file_new(output, FALSE, error);

    if (!mapping)
        return false;

    g_autoptr(GBytes) old = g_mapped_file_get_bytes(mapping);
    g_auto(elf_table_t) table = { 0 };

    if (elf_table_read(&table, old))
        return attach_to_elf(output, old, &table, strings, error);
    /* The tools that read the output of -emit-llvm expect one module. */
    if (is_bitcode(old) && !command_find(command, "-emit-llvm"))
        return attach_to_bitcode(command, compiler, output, old, strings, error);
    return true;
}
