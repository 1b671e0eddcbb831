/* count-names: resolves and lists counters for programs that should load neither libpfm4 nor PAPI.
 */
#include "record/counters/catalogs.h"
#include "record/counters/names.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#define EXIT_USAGE 2

struct listing {
    enum ppw_counter_domain domain;
    const char *word; /* or NULL */
    unsigned shown, unavailable;
};

static void print_counter(const char *name, const char *description, void *data)
{
    struct listing *listing = data;
    struct ppw_counter_spec spec;

    if (listing->word && !strcasestr(name, listing->word) &&
        !strcasestr(description, listing->word))
        return;
    ppw_counter_resolve(&spec, name, listing->domain);
    listing->unavailable += *spec.problem != 0;
    if (*spec.problem && !listing->word)
        return;
    if (!listing->shown++)
        printf("%-32s  %-5s  %-21s  %s\n", "Name", "Unit", "Back end", "Description");
    printf("%-32s  %-5s  %-21s  %s\n", name, spec.unit,
           *spec.problem ? "unavailable" : spec.backend,
           *spec.problem ? spec.problem : description);
}

static int list(enum ppw_counter_domain domain, const char *word)
{
    struct listing listing = { domain, word, 0, 0 };

    ppw_counters_each(print_counter, &listing);
    if (word && !listing.shown)
        printf("No counter's name or description has '%s' in it.\n", word);
    if (!word && listing.unavailable)
        printf("\n%u more cannot be counted here. --list-counters=WORD gives the causes.\n",
               listing.unavailable);
    return fflush(stdout) != 0;
}

static void add_json_text(yajl_gen json, const char *key, const char *text)
{
    yajl_gen_string(json, (const unsigned char *)key, strlen(key));
    yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

struct json_listing {
    enum ppw_counter_domain domain;
    yajl_gen json;
};

static void add_json_counter(const char *name, const char *description, void *data)
{
    const struct json_listing *listing = data;
    struct ppw_counter_spec spec;

    ppw_counter_resolve(&spec, name, listing->domain);
    yajl_gen_map_open(listing->json);
    add_json_text(listing->json, "name", name);
    add_json_text(listing->json, "description", description);
    add_json_text(listing->json, "backend", spec.backend);
    add_json_text(listing->json, "problem", spec.problem);
    yajl_gen_map_close(listing->json);
}

static void print_json(void *file, const char *text, size_t size)
{
    fwrite(text, 1, size, file);
}

static int list_as_json(enum ppw_counter_domain domain)
{
    struct json_listing listing = { domain, yajl_gen_alloc(NULL) };

    if (!listing.json)
        return 1;
    yajl_gen_config(listing.json, yajl_gen_print_callback, print_json, stdout);
    yajl_gen_array_open(listing.json);
    ppw_counters_each(add_json_counter, &listing);
    yajl_gen_array_close(listing.json);
    yajl_gen_free(listing.json);
    return fflush(stdout) != 0;
}

static void print_fields(const char *name, const char *description, void *domain)
{
    struct ppw_counter_spec spec, sensor = { .part_count = 0 };

    ppw_counter_resolve(&spec, name, *(enum ppw_counter_domain *)domain);

    const char *const fields[] = { name, description, spec.backend, spec.problem,
                                   ppw_sensor_find(&sensor, name) ? "virtual" : "" };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        fwrite(fields[i], 1, strlen(fields[i]) + 1, stdout);
}

static int list_as_fields(enum ppw_counter_domain domain)
{
    ppw_counters_each(print_fields, &domain);
    return fflush(stdout) != 0;
}

static int write_plan(const char *path, enum ppw_counter_domain domain, char **lists)
{
    static struct ppw_counter_plan plan;

    for (uint32_t set = 0; lists[set]; set++) {
        const char *refusal = ppw_plan_add(&plan, lists[set], domain, set);

        if (refusal) {
            fprintf(stderr, "%s\n", refusal);
            return EXIT_USAGE;
        }
    }

    FILE *file = strcmp(path, "-") ? fopen(path, "we") : stdout;

    if (file && (fwrite(&plan, sizeof plan, 1, file) == 1) & (fclose(file) == 0))
        return 0;
    fprintf(stderr, "cannot write %s: %s\n", path, strerror(errno));
    return 1;
}

int main(int argc, char **argv)
{
    if (argc >= 3 && !strcmp(argv[1], "list") && ppw_domain_parse(argv[2]))
        return list(ppw_domain_parse(argv[2]), argv[3]);
    if (argc == 3 && !strcmp(argv[1], "json") && ppw_domain_parse(argv[2]))
        return list_as_json(ppw_domain_parse(argv[2]));
    if (argc == 3 && !strcmp(argv[1], "fields") && ppw_domain_parse(argv[2]))
        return list_as_fields(ppw_domain_parse(argv[2]));
    if (argc >= 5 && !strcmp(argv[1], "plan") && ppw_domain_parse(argv[3]))
        return write_plan(argv[2], ppw_domain_parse(argv[3]), argv + 4);
    fputs("usage: count-names plan FILE DOMAIN LIST [SET...] | list DOMAIN [WORD] | json DOMAIN | "
          "fields DOMAIN\n",
          stderr);
    return EXIT_USAGE;
}
