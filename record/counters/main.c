/* count-names: resolves and lists counters for programs that should load neither libpfm4 nor PAPI.
 */
#include "record/counters/names.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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
    if (argc >= 5 && !strcmp(argv[1], "plan") && ppw_domain_parse(argv[3]))
        return write_plan(argv[2], ppw_domain_parse(argv[3]), argv + 4);
    fputs("usage: count-names plan FILE DOMAIN LIST [SET...] | list DOMAIN [WORD]\n", stderr);
    return EXIT_USAGE;
}
