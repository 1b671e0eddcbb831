#include "record/launch/counters.h"

#include "format/wire/settings.h"
#include "record/counters/names.h"
#include "record/launch/report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *value_of(char **environment, const char *name, const char *otherwise)
{
    const char *value = g_environ_getenv(environment, name);

    return value && *value ? value : otherwise;
}

static bool is_a_domain(const char *text)
{
    return !g_ascii_strcasecmp(text, "user") || !g_ascii_strcasecmp(text, "kernel") ||
           !g_ascii_strcasecmp(text, "all");
}

static bool check_names(const char *lists, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) sets = g_strsplit(lists, PPW_COUNTER_SET_SEPARATOR, -1);
    size_t length;

    for (char **set = sets; *set; set++)
        for (const char *list = *set, *name; (name = ppw_list_next(&list, &length));) {
            if (length >= PPW_COUNTER_NAME_BYTES)
                return ppw_refuse(error, "a counter's name must be shorter than %d bytes",
                                  PPW_COUNTER_NAME_BYTES);
            g_hash_table_add(names, g_strndup(name, length));
        }
    if (g_hash_table_size(names) > PPW_MAX_COUNTERS || g_strv_length(sets) > PPW_MAX_COUNTERS + 1)
        return ppw_refuse(error, "a run takes at most %d counters", PPW_MAX_COUNTERS);
    return g_hash_table_size(names) ||
           ppw_refuse(error, "--counters takes names; --list-counters shows them");
}

bool ppw_counters_check(char **environment, GError **error)
{
    const char *lists = value_of(environment, PPW_ENV_COUNTERS, NULL);
    const char *domain = value_of(environment, PPW_ENV_COUNTER_DOMAIN, "user");
    bool needs_ticks = value_of(environment, PPW_ENV_INTERVAL, NULL) ||
                       (lists && strstr(lists, PPW_COUNTER_SET_SEPARATOR));

    if (!is_a_domain(domain))
        return ppw_refuse(error, "--counter-domain takes user, kernel or all, not '%s'", domain);
    if (lists && needs_ticks && g_str_equal(value_of(environment, PPW_ENV_SAMPLE_HZ, ""), "0"))
        return ppw_refuse(error, "--interval and --counter-set go by the clock that "
                                 "--disable-sampling stops");
    return !lists || check_names(lists, error);
}

void ppw_counters_plan(char **environment, const char *folder)
{
    const char *lists = value_of(environment, PPW_ENV_COUNTERS, NULL);
    g_autofree char *plan = lists ? g_build_filename(folder, PPW_COUNTER_PLAN_FILE, NULL) : NULL;

    if (!lists || g_file_test(plan, G_FILE_TEST_EXISTS)) /* another rank has made it */
        return;

    g_autofree char *draft = g_strdup_printf("%s.%d", plan, getpid());
    g_auto(GStrv) sets = g_strsplit(lists, PPW_COUNTER_SET_SEPARATOR, -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    int status = 0;

    g_strv_builder_addv(
        builder, (const char *[]){ (PPW_COUNTERS_HELPER), "plan", draft,
                                   value_of(environment, PPW_ENV_COUNTER_DOMAIN, "user"), NULL });
    g_strv_builder_addv(builder, (const char **)sets);

    g_auto(GStrv) command = g_strv_builder_end(builder);

    if (!g_spawn_sync(NULL, command, NULL,
                      G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL,
                      NULL, &status, &error) ||
        !(status == 0 || ppw_refuse(&error, PPW_COUNTERS_HELPER " failed")) ||
        (rename(draft, plan) != 0 && !ppw_refuse_errno(&error, "cannot write %s", plan)))
        ppw_say("cannot resolve the counters: %s", error->message);
}

void ppw_counters_list(char **environment, const char *word)
{
    execl(PPW_COUNTERS_HELPER, PPW_COUNTERS_HELPER, "list",
          value_of(environment, PPW_ENV_COUNTER_DOMAIN, "user"), word, NULL);
    ppw_say("cannot run " PPW_COUNTERS_HELPER ": %s", g_strerror(errno));
}
