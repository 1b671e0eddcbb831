/* The `generate` statement of ppw-script: large runs from a seed. */
#include "tests/support/script.h"

struct shape {
    int64_t paths, fanout, functions;
    uint32_t *sites; /* by function */
    GRand *random;
    int64_t now_ns;
};

static void step(struct script *script, struct shape *shape, uint8_t kind, uint32_t site)
{
    shape->now_ns += 10 * g_rand_int_range(shape->random, 1, 9);
    script_event(script,
                 &(struct ppw_event){ .time_ns = shape->now_ns, .kind = kind, .site = site });
}

/* Calls are numbered as in a heap, and take the functions in turn. */
static void call_children(struct script *script, struct shape *shape, int64_t call)
{
    int64_t first = call * shape->fanout + 1;

    for (int64_t child = first; child < first + shape->fanout && child <= shape->paths; child++) {
        step(script, shape, PPW_EVENT_ENTER, shape->sites[(child - 1) % shape->functions]);
        call_children(script, shape, child);
        step(script, shape, PPW_EVENT_LEAVE, PPW_NO_ID);
    }
}

void script_generate(struct script *script, GQueue *words)
{
    int64_t processes = script_number_option(words, "processes", 1);
    int64_t threads = script_number_option(words, "threads", 1);
    int64_t rounds = script_number_option(words, "rounds", 1);
    struct shape shape = { .functions = script_number_option(words, "functions", 100) };
    GQueue no_words = G_QUEUE_INIT;

    if (shape.functions < 2)
        script_fail("generate needs two functions or more");
    shape.paths = script_number_option(words, "paths", shape.functions);
    shape.fanout = MIN(shape.functions, 10);
    shape.random = g_rand_new_with_seed(script_number_option(words, "seed", 1));
    shape.sites = g_new(uint32_t, shape.functions);
    for (int64_t i = 0; i < shape.functions; i++) {
        g_autofree char *name = g_strdup_printf("f%" G_GINT64_FORMAT, i);

        shape.sites[i] = script_site(script, name, PPW_REGION_FUNCTION);
    }
    script->has_many_processes |= processes > 1;
    for (int64_t thread = 0; thread < processes * threads; thread++) {
        if (processes > 1 && thread % threads == 0)
            script_process(script, &no_words);
        script_thread(script, &no_words);
        shape.now_ns = 0;
        for (int64_t round = 0; round < rounds; round++)
            call_children(script, &shape, 0);
    }
    g_free(shape.sites);
    g_rand_free(shape.random);
}
