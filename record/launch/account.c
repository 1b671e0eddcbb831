/* Sums up manifests and heartbeats as facts and notices. */
#include "record/launch/account.h"

#include "format/wire/compare.h"
#include "record/launch/meeting.h"

#include <string.h>
#include <sys/wait.h>

#define STAGING_PREFIX ".ppw-writing-"

/* How the run ended, over all hosts. */
struct ending {
    struct ppw_survey first_failure; /* its status is 0 if there was none */
    bool is_unknown, was_killed, is_outlived;
};

static const char *keep(ppw_account *account, char *text)
{
    const char *kept = g_string_chunk_insert(account->strings, text);

    g_free(text);
    return kept;
}

void ppw_account_add_fact(ppw_account *account, const char *key, char *value)
{
    struct ppw_fact fact = { key, keep(account, value) };

    g_array_append_val(account->facts, fact);
    account->options.facts = (const struct ppw_fact *)account->facts->data;
    account->options.fact_count = account->facts->len;
}

static void add_notice(ppw_account *account, const char *id, const char *text)
{
    g_array_append_vals(account->notices, &(struct ppw_run_notice){ id, text }, 1);
}

char *ppw_account_run_key(const ppw_spool_folder *folder)
{
    g_autofree char *meeting = ppw_spool_folder_read(folder, PPW_FILE_MEETING);
    g_autofree char *name = g_path_get_basename(meeting ? meeting : folder->path);

    return g_strdup(name +
                    (g_str_has_prefix(name, PPW_MEETING_PREFIX) ? strlen(PPW_MEETING_PREFIX) : 0));
}

static int by_precedence(const void *left, const void *right, void *places)
{
    gsize a = GPOINTER_TO_SIZE(g_hash_table_lookup(places, *(void *const *)left));
    gsize b = GPOINTER_TO_SIZE(g_hash_table_lookup(places, *(void *const *)right));

    return PPW_COMPARE(a, b);
}

void ppw_account_sort(GPtrArray *folders)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < folders->len; i++) {
        ppw_spool_folder *folder = folders->pdata[i];
        gsize rank =
            folder->manifest->is_part ? (gsize)ppw_spool_folder_survey(folder).lowest_rank + 1 : 0;

        g_hash_table_insert(
            places, folder,
            GSIZE_TO_POINTER(2 * rank + ppw_spool_folder_has(folder, PPW_FILE_GATHERED)));
    }
    g_ptr_array_sort_with_data(folders, by_precedence, places);
}

static bool is_copy_of_last(const ppw_account *account, const ppw_manifest *manifest)
{
    if (!account->folders->len)
        return false;

    const struct ppw_pack_folder *last =
        &g_array_index(account->folders, struct ppw_pack_folder, account->folders->len - 1);
    return g_str_equal(last->host, manifest->host) && last->launched.ns == manifest->launched.ns;
}

/* mpirun's status stands for those of its ranks, and a gathered copy was made before any had one.
 */
static void add_folder(ppw_account *account, const ppw_spool_folder *folder, struct ending *ending)
{
    struct ppw_survey survey = ppw_spool_folder_survey(folder);
    const struct ppw_pack_folder entry = {
        .path = folder->path,
        .host = folder->manifest->host,
        .launched = folder->manifest->launched,
        .last_alive = survey.last_alive,
        .is_gathered = ppw_spool_folder_has(folder, PPW_FILE_GATHERED),
        .readers = folder->readers.ranks && folder->readers.ranks->len ? &folder->readers : NULL,
    };

    g_array_append_val(account->folders, entry);
    ending->is_outlived |= ppw_spool_folder_has(folder, PPW_FILE_OUTLIVED);
    if (entry.is_gathered)
        return;
    ending->was_killed |= survey.finished < survey.joined;
    if (folder->manifest->has_front && account->folders->len > 1)
        return;
    ending->is_unknown |= survey.status == PPW_STATUS_UNKNOWN;
    if (survey.status > 0 &&
        (!ending->first_failure.status || survey.failed_us < ending->first_failure.failed_us))
        ending->first_failure = survey;
}

static void add_ending(ppw_account *account, const struct ending *ending, bool has_ranks)
{
    int status = ending->first_failure.status;

    if (status || !ending->is_unknown)
        ppw_account_add_fact(account, "exit_status",
                             g_strdup_printf("%d", WIFSIGNALED(status) ? 128 + WTERMSIG(status)
                                                                       : WEXITSTATUS(status)));
    if (WIFSIGNALED(status))
        ppw_account_add_fact(account, "signal", g_strdup(g_strsignal(WTERMSIG(status))));
    if (status && has_ranks)
        ppw_account_add_fact(account, "first_failure",
                             g_strdup_printf("rank %u", ending->first_failure.failed_rank));
    if (ending->was_killed)
        add_notice(account, "recovered",
                   "The run was killed, and recovered from what it had spooled.");
    if (ending->is_outlived)
        add_notice(account, "outlived",
                   "A process outlived the program; its later work is not recorded.");
}

ppw_account *ppw_account_new_empty(void)
{
    ppw_account *account = g_new(ppw_account, 1);

    *account = (ppw_account){
        .folders = g_array_new(FALSE, FALSE, sizeof(struct ppw_pack_folder)),
        .facts = g_array_new(FALSE, FALSE, sizeof(struct ppw_fact)),
        .notices = g_array_new(FALSE, FALSE, sizeof(struct ppw_run_notice)),
        .strings = g_string_chunk_new(1024),
    };
    return account;
}

ppw_account *ppw_account_new(GPtrArray *folders, uint32_t nodes)
{
    ppw_account *account = ppw_account_new_empty();
    struct ending ending = { 0 };

    ppw_account_sort(folders);
    for (guint i = 0; i < folders->len; i++)
        if (!is_copy_of_last(account, ((ppw_spool_folder *)folders->pdata[i])->manifest))
            add_folder(account, folders->pdata[i], &ending);

    const ppw_spool_folder *first = folders->pdata[0];
    g_autofree char *key = ppw_account_run_key(first);
    for (char **fact = first->manifest->facts; *fact; fact += 2)
        ppw_account_add_fact(account, fact[0], g_strdup(fact[1]));
    add_ending(account, &ending, first->manifest->ranks > 1);
    account->options = (struct ppw_pack_options){
        .folders = (const struct ppw_pack_folder *)account->folders->data,
        .folder_count = account->folders->len,
        .facts = (const struct ppw_fact *)account->facts->data,
        .fact_count = account->facts->len,
        .notices = (const struct ppw_run_notice *)account->notices->data,
        .notice_count = account->notices->len,
        .nodes = nodes ? nodes : first->manifest->nodes,
        .staging_name = keep(account, g_strconcat(STAGING_PREFIX, key, NULL)),
    };
    return account;
}

void ppw_account_free(ppw_account *account)
{
    if (!account)
        return;
    g_array_unref(account->folders);
    g_array_unref(account->facts);
    g_array_unref(account->notices);
    g_string_chunk_free(account->strings);
    g_free(account);
}
