/* ppw-otf2: the only program that links libotf2, which aborts or crashes on some damaged files.
 *
 *     ppw-otf2 import ANCHOR OUTPUT STAGING-NAME < GAUGE
 *     ppw-otf2 export RUN-NAME FOLDER ARCHIVE-NAME < RUN
 *
 * An import moves the offset of GAUGE, which its parent shares, to the thousandths that it has
 * read. An export prints "COUNT KIND" for each kind of thing that it leaves out. */
#include "format/foreign/otf2/reading.h"
#include "format/foreign/otf2/writing.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static bool move_gauge(G_GNUC_UNUSED void *unused, double share)
{
    static off_t shown;

    if (shown != (off_t)(share * 1000))
        lseek(STDIN_FILENO, shown = (off_t)(share * 1000), SEEK_SET);
    return true;
}

static bool import(char **words, GError **error)
{
    static const struct ppw_importer importer = { .name = "OTF2", .read = ppw_otf2_read };
    g_autoptr(ppw_writer) writer = ppw_writer_new_staged(words[1], words[2], true, error);

    ppw_import_follow(move_gauge, NULL);
    return writer && ppw_importer_run(&importer, (const char *[]){ words[0], NULL },
                                      &(struct ppw_import_options){ 0 }, writer, error);
}

static gboolean print_skipped(void *kind, void *count, G_GNUC_UNUSED void *unused)
{
    printf("%zu %s\n", GPOINTER_TO_SIZE(count), (const char *)kind);
    return false;
}

static bool export(char **words, GError **error)
{
    g_autoptr(ppw_reader) reader = ppw_reader_open_as("/dev/stdin", words[0], error);
    g_autoptr(GTree) skipped = ppw_skipped_new();

    if (!reader || !ppw_otf2_write(reader, words[1], words[2], skipped, error))
        return false;
    g_tree_foreach(skipped, print_skipped, NULL);
    return true;
}

int main(int count, char **words)
{
    g_autoptr(GError) error = NULL;

    if (count != 5) {
        fputs("ppw-otf2 is run by ppwprof and ppw\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    signal(SIGXFSZ, SIG_IGN);
    if ((g_str_equal(words[1], "import") ? import : export)(words + 2, &error))
        return 0;
    fputs(error->message, stderr);
    return 1;
}
