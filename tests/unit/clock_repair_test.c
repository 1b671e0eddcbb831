/* Random traffic between hosts whose clocks are off, and wander: repair restores its order. */
#include "format/pack/message_order.h"

#define SEEDS 200
#define MAX_HOSTS 6
#define STEPS 120
#define LATENCY_NS 1000

struct world {
    GRand *random;
    struct ppw_clocks clocks;
    ppw_messages *messages;
    struct ppw_host hosts[MAX_HOSTS];
    int count;
    int64_t now_ns[MAX_HOSTS], error_ns[MAX_HOSTS], wander_ns; /* true time, and the clock's lead */
};

static int pick(struct world *world, int below)
{
    return g_rand_int_range(world->random, 0, below);
}

/* A clock that loses time still runs forward. */
static struct ppw_message_end happen(struct world *world, int host, int64_t not_before_ns)
{
    world->now_ns[host] =
        MAX(world->now_ns[host], not_before_ns) + 1 + world->wander_ns + pick(world, 500);
    world->error_ns[host] += pick(world, 2 * (int)world->wander_ns + 1) - world->wander_ns;
    return (struct ppw_message_end){ &world->hosts[host],
                                     world->now_ns[host] + world->error_ns[host] };
}

static void communicate(struct world *world, unsigned senders, unsigned receivers)
{
    struct ppw_message_end sends[MAX_HOSTS], receives[MAX_HOSTS];
    unsigned send_count = 0, receive_count = 0;
    int64_t last_ns = 0;

    for (int host = 0; host < world->count; host++)
        if (senders >> host & 1) {
            sends[send_count++] = happen(world, host, 0);
            last_ns = MAX(last_ns, world->now_ns[host]);
        }
    for (int host = 0; host < world->count; host++)
        if (receivers >> host & 1)
            receives[receive_count++] = happen(world, host, last_ns + LATENCY_NS);
    ppw_messages_add(world->messages, sends, send_count, receives, receive_count);
}

static void simulate(struct world *world, int seed, enum ppw_alignment alignment, int offset_ns,
                     int wander_ns)
{
    *world = (struct world){ .random = g_rand_new_with_seed(seed),
                             .clocks.hosts = g_ptr_array_new(),
                             .messages = ppw_messages_new(&world->clocks.failure),
                             .wander_ns = wander_ns };
    world->count = 2 + pick(world, MAX_HOSTS - 1);
    for (int host = 0; host < world->count; host++) {
        world->hosts[host] = (struct ppw_host){ .alignment = alignment,
                                                .scale = 1,
                                                .shifts = g_array_new(
                                                    false, false, sizeof(struct ppw_clock_shift)) };
        world->error_ns[host] = pick(world, offset_ns + 1);
        g_ptr_array_add(world->clocks.hosts, &world->hosts[host]);
    }

    unsigned all = (1u << world->count) - 1;

    communicate(world, all, all);
    for (int step = 0; step < STEPS; step++) {
        int from = pick(world, world->count),
            to = (from + 1 + pick(world, world->count - 1)) % world->count;
        unsigned pair = 1u << from | 1u << to, some = pair | (unsigned)pick(world, (int)all);
        const unsigned patterns[][2] = {
            { 1u << from, 1u << to }, { some, some }, { 1u << from, some }, { some, 1u << to }
        };
        int pattern = pick(world, G_N_ELEMENTS(patterns));

        communicate(world, patterns[pattern][0], patterns[pattern][1]);
    }
    ppw_message_order_repair(&world->clocks, world->messages);
}

static int64_t repaired_ns(const struct ppw_message_end *end)
{
    int64_t by_ns = 0, since_ns = INT64_MIN;

    for (unsigned i = 0; i < end->host->shifts->len; i++) {
        const struct ppw_clock_shift *shift =
            &g_array_index(end->host->shifts, struct ppw_clock_shift, i);

        if (shift->from_ns > end->ns)
            break;
        g_assert_cmpint(shift->by_ns, >, by_ns); /* or the host's own events would change places */
        g_assert_cmpint(shift->from_ns, >=, since_ns);
        by_ns = shift->by_ns;
        since_ns = shift->from_ns;
    }
    return end->host->origin_ns + end->ns + by_ns;
}

/* Returns the number of shifts. */
static unsigned check_and_clear(struct world *world)
{
    unsigned shifts = 0;

    g_assert_cmpuint(world->clocks.unrepaired, ==, 0);
    ppw_messages_rewind(world->messages);
    for (const struct ppw_message *message; (message = ppw_messages_next(world->messages));) {
        const struct ppw_message_end *ends = message->ends;

        for (unsigned send = 0; send < message->sends; send++)
            for (unsigned receive = 0; receive < message->receives; receive++)
                g_assert_cmpint(repaired_ns(&ends[send]), <=,
                                repaired_ns(&ends[message->sends + receive]));
    }
    for (int host = 0; host < world->count; host++) {
        shifts += world->hosts[host].shifts->len;
        g_array_unref(world->hosts[host].shifts);
    }
    ppw_messages_free(world->messages);
    g_ptr_array_unref(world->clocks.hosts);
    g_rand_free(world->random);
    return shifts;
}

static void test_true_clocks_are_left_alone(void)
{
    struct world world;

    for (int seed = 0; seed < SEEDS; seed++) {
        simulate(&world, seed, PPW_ALIGNED_AT_BOTH_ENDS, 0, 0);
        g_assert_cmpuint(world.clocks.repaired, ==, 0);
        g_assert_cmpuint(check_and_clear(&world), ==, 0);
    }
}

static void test_wandering_clocks_are_put_in_order(void)
{
    struct world world;
    unsigned shifts = 0;

    for (int seed = 0; seed < SEEDS; seed++) {
        simulate(&world, seed, PPW_ALIGNED_AT_BOTH_ENDS, 50000, 2000);
        shifts += check_and_clear(&world);
    }
    g_assert_cmpuint(shifts, >, SEEDS);
}

static void test_offsets_are_found_within_the_stated_error(void)
{
    struct world world;

    for (int seed = 0; seed < SEEDS; seed++) {
        simulate(&world, seed, PPW_ALIGNED_BY_CALENDAR, 1000000000, 0);
        for (int host = 1; host < world.count; host++) {
            const struct ppw_host *one = &world.hosts[0], *other = &world.hosts[host];
            int64_t off_ns =
                other->origin_ns + world.error_ns[host] - (one->origin_ns + world.error_ns[0]);

            g_assert_cmpint(other->alignment, !=, PPW_ALIGNED_BY_CALENDAR);
            g_assert_cmpint(ABS(off_ns), <=, one->error_ns + other->error_ns + 1);
        }
        check_and_clear(&world);
    }
}

/* Each of two hosts receives before it sends what the other receives. A third hears from one. */
static void test_a_circle_costs_one_message(void)
{
    struct ppw_clocks clocks = { .hosts = g_ptr_array_new() };
    ppw_messages *messages = ppw_messages_new(&clocks.failure);
    struct ppw_host hosts[3];
    const struct ppw_message_end ends[][2] = { { { &hosts[0], 5000 }, { &hosts[1], 2000 } },
                                               { { &hosts[1], 6000 }, { &hosts[0], 1000 } },
                                               { { &hosts[0], 7000 }, { &hosts[2], 8000 } } };

    for (int i = 0; i < 3; i++) {
        hosts[i] = (struct ppw_host){ .alignment = PPW_ALIGNED_AT_BOTH_ENDS,
                                      .shifts = g_array_new(false, false,
                                                            sizeof(struct ppw_clock_shift)) };
        g_ptr_array_add(clocks.hosts, &hosts[i]);
        ppw_messages_add(messages, &ends[i][0], 1, &ends[i][1], 1);
    }
    ppw_message_order_repair(&clocks, messages);
    g_assert_cmpuint(clocks.unrepaired, ==, 1);
    g_assert_cmpint(repaired_ns(&ends[0][1]), ==, 2000);
    g_assert_cmpint(repaired_ns(&ends[1][1]), ==, 6100);
    g_assert_cmpint(repaired_ns(&ends[2][1]), ==, 12200);
    for (int i = 0; i < 3; i++)
        g_array_unref(hosts[i].shifts);
    ppw_messages_free(messages);
    g_ptr_array_unref(clocks.hosts);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clock-repair/true-clocks", test_true_clocks_are_left_alone);
    g_test_add_func("/clock-repair/wandering-clocks", test_wandering_clocks_are_put_in_order);
    g_test_add_func("/clock-repair/offsets", test_offsets_are_found_within_the_stated_error);
    g_test_add_func("/clock-repair/circle", test_a_circle_costs_one_message);
    return g_test_run();
}
