/* The first rank of each host looks for folders there, and the leader sorts out who sees which. */
#include "record/launch/far_folders.h"

#include "record/launch/leftovers.h"
#include "record/launch/meeting.h"

/* Stand-ins may be in use until the crew is dismissed, which ends this too. */
static ppw_contract *contract;

static void describe(const ppw_spool_folder *folder, GString *answer)
{
    g_autoptr(GBytes) manifest = ppw_manifest_to_bytes(folder->manifest);
    g_autofree char *clock_path = g_build_filename(folder->path, PPW_FILE_CLOCK, NULL);
    g_autofree char *clock = NULL;
    g_auto(GStrv) spools = ppw_pack_list_spools(folder->path, NULL);
    g_autofree char *names = spools ? g_strjoinv("/", spools) : g_strdup("");
    gsize clock_size = 0;

    g_file_get_contents(clock_path, &clock, &clock_size, NULL);
    ppw_parcel_put_text(answer, folder->path);
    ppw_parcel_put_bytes(answer, g_bytes_get_data(manifest, NULL), g_bytes_get_size(manifest));
    ppw_parcel_put_text(answer, names);
    ppw_parcel_put_bytes(answer, clock, clock_size);
}

/* Appends to `folders`, and describes each after its place there. */
static void search(GPtrArray *folders, char **places, GString *answer)
{
    unsigned first = folders->len;

    g_ptr_array_extend_and_steal(folders, ppw_leftovers_list(places));
    for (unsigned i = first; i < folders->len; i++) {
        ppw_parcel_put_number(answer, i);
        describe(folders->pdata[i], answer);
    }
}

static void *begin_keeping(G_GNUC_UNUSED struct ppw_parcel *terms, G_GNUC_UNUSED GError **error)
{
    return ppw_spool_folders_new();
}

/* A host that shares no disk with the leader has a meeting folder of its own. */
static void remove_here(ppw_spool_folder *folder)
{
    g_autofree char *meeting = ppw_spool_folder_read(folder, PPW_FILE_MEETING);

    ppw_spool_folder_remove(folder);
    if (meeting)
        ppw_meeting_remove(meeting);
}

static struct ppw_folder_answer call_here(ppw_spool_folder *folder, struct ppw_folder_call call)
{
    struct ppw_folder_answer answer = { 0 };

    if (call.errand == PPW_FOLDER_READ)
        answer.text = ppw_spool_folder_read(folder, call.name);
    else if (call.errand == PPW_FOLDER_HAS)
        answer.flag = ppw_spool_folder_has(folder, call.name);
    else if (call.errand == PPW_FOLDER_NOTE)
        ppw_spool_folder_note(folder, call.name, call.text);
    else if (call.errand == PPW_FOLDER_SURVEY)
        answer.survey = ppw_spool_folder_survey(folder);
    else if (call.errand == PPW_FOLDER_IS_LIVE)
        answer.flag = ppw_spool_folder_is_live(folder, call.number);
    else if (call.errand == PPW_FOLDER_CLAIM)
        answer.flag = ppw_spool_folder_claim(folder, call.number);
    else
        remove_here(folder);
    return answer;
}

static bool serve(void *state, struct ppw_parcel *request, GString *answer,
                  G_GNUC_UNUSED GError **error)
{
    GPtrArray *folders = state;
    struct ppw_folder_call call = { .errand = ppw_parcel_take_number(request) };

    if (call.errand == PPW_FOLDER_FIND) {
        g_autoptr(GPtrArray) places = g_ptr_array_new();

        while (request->left)
            g_ptr_array_add(places, (char *)ppw_parcel_take_text(request));
        g_ptr_array_add(places, NULL);
        search(folders, (char **)places->pdata, answer);
        return true;
    }

    ppw_spool_folder *folder = folders->pdata[ppw_parcel_take_number(request)];

    call.name = ppw_parcel_take_text(request);
    call.text = ppw_parcel_take_text(request);
    call.number = PPW_PARCEL_TAKE(request, int);

    struct ppw_folder_answer result = call_here(folder, call);

    PPW_PARCEL_PUT(answer, result);
    ppw_parcel_put_text(answer, result.text);
    g_free(result.text);
    return true;
}

const struct ppw_trade ppw_folders_trade = { "folders", begin_keeping, serve,
                                             (void (*)(void *))g_ptr_array_unref };

struct ppw_folder_answer ppw_far_folder_call(const ppw_spool_folder *folder,
                                             struct ppw_folder_call call)
{
    GString *request = ppw_request_new(call.errand);

    ppw_parcel_put_number(request, folder->far.number);
    ppw_parcel_put_text(request, call.name);
    ppw_parcel_put_text(request, call.text);
    PPW_PARCEL_PUT(request, call.number);

    g_autoptr(ppw_errand) errand = ppw_contract_ask(contract, folder->far.helper, request);

    if (call.errand == PPW_FOLDER_REMOVE) /* all hosts at once */
        return (struct ppw_folder_answer){ 0 };

    struct ppw_parcel *parcel = ppw_errand_await(errand, NULL);
    struct ppw_folder_answer answer = PPW_PARCEL_TAKE(parcel, struct ppw_folder_answer);

    answer.text = g_strdup(ppw_parcel_take_text(parcel));
    return answer;
}

struct host {
    GArray *helpers;
    ppw_errand *errand; /* NULL for the leader's */
};

static void clear_host(void *host)
{
    g_array_unref(((struct host *)host)->helpers);
    ppw_errand_free(((struct host *)host)->errand);
}

/* The leader's comes first. */
static GArray *list_hosts(void)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *hosts = g_array_new(false, false, sizeof(struct host));

    g_array_set_clear_func(hosts, clear_host);
    for (uint32_t rank = 0; rank <= ppw_crew_helpers(); rank++) {
        GArray *helpers = g_hash_table_lookup(by_name, ppw_crew_host(rank));

        if (!helpers) {
            helpers = g_array_new(false, false, sizeof(uint32_t));
            g_hash_table_insert(by_name, (char *)ppw_crew_host(rank), helpers);
            g_array_append_vals(hosts, &(struct host){ helpers, NULL }, 1);
        }
        g_array_append_vals(helpers, &rank, rank > 0);
    }
    return hosts;
}

struct census {
    GPtrArray *folders;
    GHashTable *by_description; /* hosts that describe a folder alike see the same one */
};

static void take_descriptions(struct census *census, const struct host *host,
                              struct ppw_parcel *answer)
{
    while (answer->left) {
        uint32_t number = ppw_parcel_take_number(answer);
        const char *start = answer->at, *path = ppw_parcel_take_text(answer);
        size_t manifest_size, clock_size;
        const void *manifest = ppw_parcel_take_bytes(answer, &manifest_size);
        const char *names = ppw_parcel_take_text(answer);
        const void *clock = ppw_parcel_take_bytes(answer, &clock_size);
        g_autoptr(GBytes) description = g_bytes_new(start, answer->at - start);
        ppw_spool_folder *folder = g_hash_table_lookup(census->by_description, description);

        if (!folder && host->errand) {
            g_autoptr(GBytes) bytes = g_bytes_new(manifest, manifest_size);

            folder = ppw_spool_folder_stand_in(path, ppw_manifest_from_bytes(bytes, path, NULL));
            folder->far.helper = g_array_index(host->helpers, uint32_t, 0);
            folder->far.number = number;
            g_ptr_array_add(census->folders, folder);
        } else if (!folder) {
            folder = census->folders->pdata[number];
        }
        if (!folder->readers.ranks)
            folder->readers =
                (struct ppw_pack_readers){ g_array_new(false, false, sizeof(uint32_t)),
                                           g_strsplit(names, "/", -1),
                                           g_bytes_new(clock, clock_size) };
        g_array_append_vals(folder->readers.ranks, host->helpers->data, host->helpers->len);
        g_hash_table_replace(census->by_description, g_steal_pointer(&description), folder);
    }
}

GPtrArray *ppw_far_folders_find(char **places)
{
    g_autoptr(GArray) hosts = list_hosts();
    g_autoptr(GHashTable) by_description =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct census census = { ppw_spool_folders_new(), by_description };
    g_autoptr(GString) own = g_string_new(NULL);

    contract = contract ? contract : ppw_contract_open(&ppw_folders_trade, NULL, NULL);
    for (unsigned i = 1; i < hosts->len; i++) {
        struct host *host = &g_array_index(hosts, struct host, i);
        GString *request = ppw_request_new(PPW_FOLDER_FIND);

        for (char **place = places; *place; place++) {
            g_autofree char *path = g_canonicalize_filename(*place, NULL);

            ppw_parcel_put_text(request, path);
        }
        host->errand =
            ppw_contract_ask(contract, g_array_index(host->helpers, uint32_t, 0), request);
    }
    search(census.folders, places, own);
    for (unsigned i = 0; i < hosts->len; i++) {
        const struct host *host = &g_array_index(hosts, struct host, i);

        take_descriptions(&census, host,
                          host->errand ? ppw_errand_await(host->errand, NULL)
                                       : &(struct ppw_parcel){ own->str, own->len });
    }
    return ppw_leftovers_group(census.folders);
}
