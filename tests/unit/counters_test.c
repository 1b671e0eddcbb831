/* The counter engine: names on a made-up /sys, and counting with software events. */
#include "record/counters/catalogs.h"
#include "record/counters/counting.h"
#include "record/counters/presets.h"

#include <errno.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEVICES "bus/event_source/devices/"

static struct ppw_counter_plan plan;
static struct ppw_counting counting;
static struct ppw_counter_reading readings[PPW_MAX_COUNTERS];

/* In place, as a reader may hold it open. */
static void put(const char *path, const char *text)
{
    g_autofree char *whole = g_build_filename(g_getenv(PPW_ENV_SYSFS), path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);

    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents_full(whole, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void use_empty_sysfs(void)
{
    g_setenv(PPW_ENV_SYSFS, g_get_user_cache_dir(), true);
    memset(&plan, 0, sizeof plan);
}

static void use_hybrid_sysfs(void)
{
    use_empty_sysfs();
    put(DEVICES "cpu_atom/type", "10\n");
    put(DEVICES "cpu_atom/cpus", "4-7\n");
    put(DEVICES "cpu_core/type", "4\n");
    put(DEVICES "cpu_core/cpus", "0-3\n");
}

static void test_hybrid_names(void)
{
    struct ppw_counter_spec spec = { 0 }, raw = { 0 };

    use_hybrid_sysfs();
    g_assert_true(ppw_equivalent_find(&spec, "papi_br_prc"));
    g_assert_cmpuint(spec.part_count, ==, 4);
    g_assert_cmphex(spec.parts[0].config[0], ==, 10ull << 32 | PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    g_assert_cmphex(spec.parts[3].config[0], ==, 4ull << 32 | PERF_COUNT_HW_BRANCH_MISSES);
    g_assert_cmpint(spec.parts[1].weight, ==, 1);
    g_assert_cmpint(spec.parts[2].weight, ==, -1);
    g_assert_true(ppw_generic_find(&raw, "r1c0"));
    g_assert_true(raw.parts[0].type == 10 && raw.parts[1].type == 4);
    g_assert_cmphex(raw.parts[0].config[0], ==, 0x1c0);
}

/* Parts that lead no group keep what they are given, as if the kernel had said it. */
static void read_as_if(const uint64_t values[][3])
{
    counting = (struct ppw_counting){ .plan = &plan, .part_count = plan.counters->part_count };
    for (uint32_t i = 0; i < counting.part_count; i++)
        counting.parts[i] = (struct ppw_counting_part){ .part = &plan.counters->parts[i],
                                                        .value = values[i][0],
                                                        .enabled_ns = values[i][1],
                                                        .running_ns = values[i][2] };
    ppw_counting_read(&counting, readings);
}

static void test_hybrid_and_multiplexed_readings(void)
{
    use_hybrid_sysfs();
    plan.count = 1;
    ppw_equivalent_find(plan.counters, "PAPI_BR_PRC");
    read_as_if(
        (uint64_t[][3]){ { 30, 100, 25 }, { 90, 100, 75 }, { 5, 100, 25 }, { 15, 100, 75 } });
    g_assert_false(ppw_reading_is_partial(readings));
    g_assert_cmpuint(ppw_reading_scaled(readings), ==, 100);
    read_as_if((uint64_t[][3]){ { 0, 100, 0 }, { 90, 100, 50 }, { 0, 100, 0 }, { 15, 100, 50 } });
    g_assert_true(ppw_reading_is_partial(readings) && ppw_reading_is_known(readings));
    g_assert_cmpuint(ppw_reading_scaled(readings), ==, 150);
    read_as_if((uint64_t[][3]){ { 0, 100, 0 }, { 0, 100, 0 }, { 0, 100, 0 }, { 1, 100, 0 } });
    g_assert_false(ppw_reading_is_known(readings));
    g_assert_cmpuint(readings->value, ==, 0);
}

static void test_pmu_terms(void)
{
    static const char *const wrong[] = { "cpu/event=0x1000/", "cpu/nothing/", "cpu/event=x/",
                                         "gpu/event=1/" };
    struct ppw_counter_spec spec = { 0 };

    use_empty_sysfs();
    put(DEVICES "cpu/type", "4\n");
    put(DEVICES "cpu/format/event", "config:0-7,32-35\n");
    put(DEVICES "cpu/format/umask", "config:8-15\n");
    put(DEVICES "cpu/format/edge", "config:18\n");
    put(DEVICES "cpu/format/ldlat", "config1:0-15\n");
    put(DEVICES "cpu/events/loads", "event=0x1cd,umask=0x1,ldlat=3\n");
    g_assert_true(ppw_pmu_find(&spec, "cpu/loads,edge,ldlat=30/"));
    g_assert_cmphex(spec.parts->config[0], ==, 0x1000401cd);
    g_assert_cmpuint(spec.parts->config[1], ==, 30);
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        spec = (struct ppw_counter_spec){ 0 };
        g_assert_true(ppw_pmu_find(&spec, wrong[i]) && *spec.problem);
    }
}

static void test_formulas(void)
{
    int32_t weights[PPW_MAX_COUNTER_PARTS];

    g_assert_true(ppw_postfix_weights("N0|N1|2|*|+|4|N2|*|-|", weights));
    g_assert_cmpmem(weights, 4 * sizeof *weights, ((int32_t[]){ 1, 2, -4, 0 }),
                    4 * sizeof *weights);
    g_assert_false(ppw_postfix_weights("N0|N1|*|", weights));
    g_assert_false(ppw_postfix_weights("N0|N1|/|", weights));
    g_assert_false(ppw_postfix_weights("N0|+|", weights));
    g_assert_false(ppw_postfix_weights("N0|1|+|", weights));
}

/* main() has told libpfm4 to take this for a Skylake. */
static void test_native_names_and_presets(void)
{
    struct ppw_counter_spec native = { 0 }, preset = { 0 };

    use_empty_sysfs();
    if (!ppw_preset_find(&preset, "PAPI_DP_OPS")) {
        g_test_skip("PAPI and libpfm4 are missing, or know no Skylake here");
        return;
    }
    g_assert_cmpstr(preset.backend, ==, "PAPI");
    g_assert_cmpuint(preset.part_count, >=, 3);
    for (uint32_t i = 0; i < 3; i++) { /* scalar, 128-bit and 256-bit instructions */
        g_assert_cmphex(preset.parts[i].config[0] & 0xffff, ==, 0x100 << 2 * i | 0xc7);
        g_assert_cmpint(preset.parts[i].weight, ==, 1 << i);
    }
    g_assert_true(ppw_native_find(&native, "BR_MISP_RETIRED:CONDITIONAL"));
    g_assert_cmphex(native.parts->config[0] & 0xffff, ==, 0x01c5);
    g_assert_true(ppw_native_find(&native, "BR_MISP_RETIRED:NOTHING") && *native.problem);
}

static void test_sensors(void)
{
    use_empty_sysfs();
    put("class/powercap/intel-rapl:0/name", "package-0\n");
    put("class/powercap/intel-rapl:0/energy_uj", "900\n");
    put("class/powercap/intel-rapl:0/max_energy_range_uj", "1000\n");
    put("class/powercap/intel-rapl:0:0/name", "dram\n");
    put("class/powercap/intel-rapl:0:0/energy_uj", "1\n");
    put("class/powercap/intel-rapl:1/name", "package-1\n");
    put("class/powercap/intel-rapl:1/energy_uj", "5\n");
    put("class/powercap/intel-rapl-mmio:0/name", "package-0\n");
    put("class/powercap/intel-rapl-mmio:0/energy_uj", "0\n");
    put("class/hwmon/hwmon0/name", "coretemp\n");
    put("class/hwmon/hwmon0/temp1_input", "41000\n");
    put("class/hwmon/hwmon0/temp2_input", "45000\n");
    put("class/hwmon/hwmon0/temp2_label", "Core 0\n");
    put("class/hwmon/hwmon1/name", "coretemp\n");
    put("class/hwmon/hwmon1/temp1_input", "43000\n");
    put("class/hwmon/hwmon2/name", "nvme\n");
    put("class/hwmon/hwmon2/temp1_input", "broken\n");
    g_assert_null(ppw_plan_add(&plan,
                               "energy,energy:package-0:dram,temperature,"
                               "temperature:coretemp:Core_0,temperature:nvme:temp1,energy:gpu",
                               PPW_DOMAIN_USER, 0));
    ppw_counting_open(&counting, &plan, &(struct ppw_counting_options){ 0 });
    ppw_counting_start(&counting);
    put("class/powercap/intel-rapl:0/energy_uj", "050\n");
    put("class/powercap/intel-rapl:0:0/energy_uj", "4\n");
    put("class/powercap/intel-rapl:1/energy_uj", "7\n");
    put("class/powercap/intel-rapl-mmio:0/energy_uj", "9\n");
    ppw_counting_stop(&counting);
    put("class/powercap/intel-rapl:0/energy_uj", "500\n");
    ppw_counting_read(&counting, readings);
    ppw_counting_close(&counting);
    g_assert_cmpuint(readings[0].value, ==, 150 + 2);
    g_assert_cmpuint(readings[1].value, ==, 3);
    g_assert_cmpuint(readings[2].value, ==, 43000);
    g_assert_cmpuint(readings[3].value, ==, 45000);
    g_assert_true(readings[4].error && strstr(plan.counters[4].problem, "cannot read"));
    g_assert_true(readings[5].error && strstr(plan.counters[5].problem, "of that name"));
}

static void fault(size_t pages)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * page] = 1;
    munmap(memory, pages * page);
}

static bool plan_faults(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    g_test_skip("a sanitizer's shadow memory adds page faults");
    return false;
#endif
    use_empty_sysfs();
    ppw_plan_add(&plan, "page-faults,task-clock", PPW_DOMAIN_USER, 0);
    if (plan.counters->source != PPW_SOURCE_PERF)
        g_test_skip("perf_event is not allowed here");
    return plan.counters->source == PPW_SOURCE_PERF;
}

static void test_starting_stopping_and_turns(void)
{
    if (!plan_faults())
        return;
    ppw_plan_add(&plan, "faults", PPW_DOMAIN_USER, 1);
    ppw_plan_add(&plan, "minor-faults", PPW_DOMAIN_USER, 2);
    errno = EDOM;
    ppw_counting_open(&counting, &plan, &(struct ppw_counting_options){ 0 });
    fault(1000);
    ppw_counting_start(&counting);
    fault(100);
    ppw_counting_read(&counting, readings);
    g_assert_false(ppw_reading_is_known(&readings[3]));
    ppw_counting_rotate(&counting);
    fault(200);
    ppw_counting_stop(&counting);
    fault(1000);
    ppw_counting_read(&counting, readings);
    ppw_counting_close(&counting);
    g_assert_cmpint(errno, ==, EDOM);
    g_assert_cmpfloat_with_epsilon(readings[0].value, 302, 3);
    g_assert_cmpuint(readings[1].value, >, 0);
    g_assert_cmpfloat_with_epsilon(readings[2].value, 102, 3);
    g_assert_cmpfloat_with_epsilon(readings[3].value, 202, 3);
    g_assert_false(ppw_reading_is_partial(&readings[0]));
    g_assert_cmpuint(readings[2].running_ns + readings[3].running_ns, ==, readings[2].enabled_ns);
}

static void test_another_process_and_its_children(void)
{
    int go[2];
    char word = 0;

    if (!plan_faults())
        return;
    g_assert_cmpint(pipe(go), ==, 0);

    pid_t child = fork();

    if (!child) {
        if (read(go[0], &word, 1) == 1 && fork() >= 0)
            fault(1000);
        wait(NULL);
        _exit(0);
    }
    ppw_counting_open(&counting, &plan,
                      &(struct ppw_counting_options){ .tid = child, .inherits = true });
    ppw_counting_start(&counting);
    g_assert_cmpint(write(go[1], &word, 1), ==, 1);
    waitpid(child, NULL, 0);
    ppw_counting_read(&counting, readings);
    ppw_counting_close(&counting);
    g_assert_cmpfloat_with_epsilon(readings[0].value, 2050, 51);
}

int main(int argc, char **argv)
{
    g_setenv("LIBPFM_FORCE_PMU", "skl", true);
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/counters/hybrid-names", test_hybrid_names);
    g_test_add_func("/counters/hybrid-readings", test_hybrid_and_multiplexed_readings);
    g_test_add_func("/counters/pmu-terms", test_pmu_terms);
    g_test_add_func("/counters/formulas", test_formulas);
    g_test_add_func("/counters/sensors", test_sensors);
    g_test_add_func("/counters/turns", test_starting_stopping_and_turns);
    g_test_add_func("/counters/another-process", test_another_process_and_its_children);
    g_test_add_func("/counters/native", test_native_names_and_presets);
    return g_test_run();
}
