/* Each helper opens the run by its path, and compares a fingerprint with the leader's. */
#include "analyzer/sync/shared_run.h"

#include "format/store/pages.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAMPLED_PAGES 256

/* The last run stays open after its contracts, as a view may take several passes. */
struct opened {
    ppw_reader *reader;
    char *print;
    unsigned users;
};

static GList *opened_runs;

bool ppw_run_is_shared(const ppw_reader *reader)
{
    struct stat named, own;

    return ppw_crew_helpers() && stat(ppw_reader_path(reader), &named) == 0 &&
           fstat(ppw_reader_descriptor(reader), &own) == 0 && named.st_dev == own.st_dev &&
           named.st_ino == own.st_ino;
}

static void add_numbers(GChecksum *sum, int64_t first, int64_t second, int64_t third)
{
    const int64_t numbers[] = { first, second, third };

    g_checksum_update(sum, (const guchar *)numbers, sizeof numbers);
}

/* To read all of the file on every rank would cost more than the analysis. */
static char *fingerprint(const ppw_reader *reader)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    struct stat status = { 0 };

    fstat(ppw_reader_descriptor(reader), &status);
    add_numbers(sum, status.st_size, records->region_count, records->site_count);
    add_numbers(sum, records->location_count, records->counter_count, records->group_count);
    for (uint32_t i = 0; i < records->location_count; i++)
        add_numbers(sum, records->locations[i].start_ns, records->locations[i].end_ns,
                    records->locations[i].events);
    for (uint32_t i = 0; i < records->total_cost_count; i++)
        add_numbers(sum, records->total_costs[i].path, records->total_costs[i].self_ns,
                    records->total_costs[i].calls);
    for (off_t end = status.st_size, pages = end / PPW_PAGE_BYTES; end > 0;
         end -= (pages / SAMPLED_PAGES + 1) * PPW_PAGE_BYTES) {
        guchar checksum[PPW_PAGE_CHECKSUM_BYTES];

        if (pread(ppw_reader_descriptor(reader), checksum, sizeof checksum,
                  end - (off_t)sizeof checksum) == sizeof checksum)
            g_checksum_update(sum, checksum, sizeof checksum);
    }
    return g_strdup(g_checksum_get_string(sum));
}

GString *ppw_shared_run_terms(const ppw_reader *reader)
{
    const char *given = ppw_reader_path(reader);
    g_autofree char *here = g_get_current_dir(), *print = fingerprint(reader);
    g_autofree char *path =
        g_path_is_absolute(given) ? g_strdup(given) : g_build_filename(here, given, NULL);
    GString *terms = g_string_new(NULL);

    ppw_parcel_put_text(terms, path);
    ppw_parcel_put_text(terms, print);
    return terms;
}

static void close_unused(void)
{
    for (GList *each = opened_runs, *next; each; each = next) {
        struct opened *run = each->data;

        next = each->next;
        if (run->users)
            continue;
        ppw_reader_close(run->reader);
        g_free(run->print);
        g_free(run);
        opened_runs = g_list_delete_link(opened_runs, each);
    }
}

ppw_reader *ppw_shared_run_take(struct ppw_parcel *terms, GError **error)
{
    const char *path = ppw_parcel_take_text(terms), *print = ppw_parcel_take_text(terms);

    for (GList *each = opened_runs; each; each = each->next) {
        struct opened *run = each->data;

        if (g_str_equal(run->print, print) && g_str_equal(ppw_reader_path(run->reader), path)) {
            run->users++;
            return run->reader;
        }
    }
    close_unused();

    struct opened run = { ppw_reader_open(path, error), .users = 1 };

    if (!run.reader)
        return NULL;
    run.print = fingerprint(run.reader);
    run.users = g_str_equal(run.print, print);
    opened_runs = g_list_prepend(opened_runs, g_memdup2(&run, sizeof run));
    if (!run.users)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "%s is a different file here than on rank 0", path);
    return run.users ? run.reader : NULL;
}

void ppw_shared_run_release(ppw_reader *reader)
{
    for (GList *each = opened_runs; each; each = each->next)
        ((struct opened *)each->data)->users -= ((struct opened *)each->data)->reader == reader;
}
