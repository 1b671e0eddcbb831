/* Runs the compiler, reads the sources while it works, and puts them into what it wrote. */
#include "record/compile/build.h"

#include "format/symbols/snapshot_layout.h"
#include "record/compile/attach.h"
#include "record/compile/flags.h"
#include "record/compile/process.h"
#include "record/compile/scan.h"
#include "record/compile/unit.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that the command should write, and the snapshot that belongs in it. */
struct output {
    char *path;
    struct stat before;
    GPtrArray *strings;
};

static const struct source *source_at(const struct command *command, guint index)
{
    return &g_array_index(command->sources, struct source, index);
}

static void clear_output(void *data)
{
    struct output *output = data;

    g_free(output->path);
    g_ptr_array_unref(output->strings);
}

/* One for each source, or one for them all when the command links. */
static GArray *expect_outputs(const struct command *command)
{
    GArray *outputs = g_array_new(FALSE, FALSE, sizeof(struct output));
    guint count = command->stage == STAGE_LINK ? 1 : command->sources->len;

    g_array_set_clear_func(outputs, clear_output);
    for (guint i = 0; i < count; i++) {
        struct output output = { .path = command_output_of(command, source_at(command, i)),
                                 .strings = words_new(NULL) };

        stat(output.path, &output.before);
        g_array_append_val(outputs, output);
    }
    return outputs;
}

/* A file left by an earlier build must never get today's source. */
static bool was_written(const struct output *output)
{
    struct stat now;

    return stat(output->path, &now) == 0 && S_ISREG(now.st_mode) &&
           (now.st_ino != output->before.st_ino ||
            now.st_ctim.tv_sec != output->before.st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != output->before.st_ctim.tv_nsec);
}

static void describe_sources(const struct command *command, const struct compiler *compiler,
                             GBytes *input, GArray *outputs)
{
    for (guint i = 0; i < command->sources->len; i++) {
        if (source_at(command, i)->language == LANGUAGE_HEADER)
            continue;

        GPtrArray *all = g_array_index(outputs, struct output, MIN(i, outputs->len - 1)).strings;
        g_autoptr(GArray) files = scan_source(command, compiler, source_at(command, i), input);
        g_autoptr(GPtrArray) strings = unit_describe(command, compiler, files);

        for (guint s = 0; s < strings->len; s++)
            if (!g_ptr_array_find_with_equal_func(all, strings->pdata[s], g_str_equal, NULL))
                words_add(all, strings->pdata[s], NULL);
    }
}

static int compile_with_snapshots(GPtrArray *words, const struct command *command,
                                  const struct compiler *compiler, GBytes *input, GError **error)
{
    g_autoptr(GArray) outputs = expect_outputs(command);
    GPid child;

    if (!process_start(words, input, &child, error))
        return -1;
    describe_sources(command, compiler, input, outputs);

    /* Even after a failure, the other sources' objects stay and may be linked. */
    int status = process_wait(child);
    for (guint i = 0; i < outputs->len; i++) {
        const struct output *output = &g_array_index(outputs, struct output, i);
        g_autoptr(GError) problem = NULL;

        if (output->strings->len > 0 && was_written(output) &&
            !attach_snapshot(command, compiler, output->path, output->strings, &problem))
            fprintf(stderr, "%s: warning: %s has no source snapshot: %s\n", g_get_prgname(),
                    output->path, problem->message);
    }
    return status;
}

static bool called_by_cache(void)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", getppid());
    g_autofree char *parent = g_file_read_link(link, NULL);

    return parent && g_str_has_suffix(parent, "ccache");
}

/* A cache in front of us knows an object by its preprocessed source, which has no comments. With
 * a digest of the files at its end, it changes whenever the snapshot would. */
static int preprocess_for_cache(GPtrArray *words, const struct command *command,
                                const struct compiler *compiler, GError **error)
{
    g_autoptr(GChecksum) digest = g_checksum_new(PPW_SNAPSHOT_DIGEST);
    GPid child;

    if (!process_start(words, NULL, &child, error))
        return -1;

    g_autoptr(GArray) files = scan_source(command, compiler, source_at(command, 0), NULL);
    for (guint i = 0; i < files->len; i++) {
        gsize size;
        const guchar *bytes =
            g_bytes_get_data(g_array_index(files, struct scanned_file, i).contents, &size);

        g_checksum_update(digest, (const guchar *)&size, sizeof size);
        g_checksum_update(digest, bytes, size);
    }

    int status = process_wait(child);
    if (status != 0)
        return status;

    FILE *stream = command->output ? fopen(command->output, "ae") : stdout;
    if (!stream || fprintf(stream, "/* %s */\n", g_checksum_get_string(digest)) < 0 ||
        fclose(stream) != 0) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_IO,
                            "cannot complete the preprocessed source");
        return -1;
    }
    return status;
}

static bool reads_stdin(const struct command *command)
{
    for (guint i = 0; i < command->sources->len; i++)
        if (command_is_stdin(source_at(command, i)))
            return true;
    return false;
}

static GBytes *read_stdin(GError **error)
{
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(STDIN_FILENO);
    char *contents;
    gsize size;

    g_io_channel_set_encoding(channel, NULL, NULL);
    if (g_io_channel_read_to_end(channel, &contents, &size, error) != G_IO_STATUS_NORMAL)
        return NULL;
    return g_bytes_new_take(contents, size);
}

int build_run(GPtrArray *words, const struct command *command, const struct compiler *compiler,
              GError **error)
{
    bool wants_snapshot = command->sources->len > 0 && flags_want_debug(command);

    if (wants_snapshot && command->stage >= STAGE_OBJECT) {
        g_autoptr(GBytes) input = NULL;

        if (reads_stdin(command) && !(input = read_stdin(error)))
            return -1;
        return compile_with_snapshots(words, command, compiler, input, error);
    }
    if (wants_snapshot && command->stage == STAGE_PREPROCESS && !reads_stdin(command) &&
        called_by_cache())
        return preprocess_for_cache(words, command, compiler, error);
    if (compiler->scratch) {
        GPid child;

        return process_start(words, NULL, &child, error) ? process_wait(child) : -1;
    }
    process_replace(words, error);
    return -1;
}
