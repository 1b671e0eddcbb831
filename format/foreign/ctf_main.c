/* ppw-read-ctf FOLDER...: writes the events of CTF traces as the records of ctf_records.h.
 * It is a program of its own so that only it loads libbabeltrace2, which aborts on some damaged
 * traces, and so that decoding has a processor to itself. */
#include "format/foreign/ctf_messages.h"

#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>

/* The library makes room for a sequence or type of any size that a damaged trace claims, so it gets
 * memory by the size of the files. It takes an object for each number in an event. */
#define LEAST_MEMORY_BYTES (UINT64_C(96) << 20)
#define MEMORY_A_BYTE 256
#define MOST_MEMORY_BYTES (UINT64_C(2) << 30)
/* It may also loop for ever. CPU time without progress ends it, by the same measure. */
#define BYTES_A_STALL_SECOND 50000
#define MOST_STALL_SECONDS 60
#define BATCHES_A_RENEWAL 1024
#define METADATA_MAGIC 0x75d11d57

/* AddressSanitizer has reserved far more than that already. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern void __asan_init(void) __attribute__((weak));

/* The first cause is the innermost. */
static G_NORETURN void fail(const char *otherwise)
{
    const bt_error *error = bt_current_thread_take_error();

    fprintf(stderr, "%s\n",
            error && bt_error_get_cause_count(error)
                ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0))
                : otherwise);
    exit(EXIT_FAILURE);
}

static struct itimerval patience;

static void renew_patience(void)
{
    setitimer(ITIMER_VIRTUAL, &patience, NULL);
}

static uint64_t size_of_files(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    uint64_t bytes = 0;
    struct stat status;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        bytes += stat(path, &status) == 0 ? MIN((uint64_t)status.st_size, MOST_MEMORY_BYTES) : 0;
    }
    return bytes;
}

static void set_limits(char **folders)
{
    uint64_t bytes = 0;

    for (; *folders; folders++)
        bytes += size_of_files(*folders);

    rlim_t memory = MIN(LEAST_MEMORY_BYTES + MEMORY_A_BYTE * bytes, MOST_MEMORY_BYTES);

    patience.it_value.tv_sec = (time_t)MIN(1 + bytes / BYTES_A_STALL_SECOND, MOST_STALL_SECONDS);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    if (!__asan_init)
        setrlimit(RLIMIT_DATA, &(struct rlimit){ memory, memory });
}

/* The library never returns from a packet of metadata that is cut short. */
static bool is_metadata_cut(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "metadata", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    struct {
        uint32_t magic, uuid[4], checksum, content_bits, packet_bits;
    } head;

    for (size_t at = 0; at + sizeof head <= size; at += MAX(head.packet_bits / 8, 1)) {
        memcpy(&head, g_mapped_file_get_contents(file) + at, sizeof head);
        if (head.magic == GUINT32_SWAP_LE_BE(METADATA_MAGIC)) {
            head.content_bits = GUINT32_SWAP_LE_BE(head.content_bits);
            head.packet_bits = GUINT32_SWAP_LE_BE(head.packet_bits);
        } else if (head.magic != METADATA_MAGIC) {
            return false;
        }
        if (head.content_bits / 8 > size - at)
            return true;
    }
    return false;
}

/* Only among those that came with the library. */
static const bt_plugin *find_plugin(const char *name)
{
    const bt_plugin *plugin;

    if (bt_plugin_find(name, BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin) !=
        BT_PLUGIN_FIND_STATUS_OK)
        fail("libbabeltrace2's plugins ctf and utils are not installed");
    return plugin;
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  G_GNUC_UNUSED void *data)
{
    static unsigned batches;
    bt_message_array_const messages;
    uint64_t count = 0;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);

    if (batches++ % BATCHES_A_RENEWAL == 0)
        renew_patience();
    for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
        if (!ppw_ctf_take_message(messages[i]))
            exit(EXIT_FAILURE);
        bt_message_put_ref(messages[i]);
    }
    /* The two kinds of status have the same values. */
    return (bt_graph_simple_sink_component_consume_func_status)status;
}

static void add_trace(bt_graph *graph, const bt_component_class_source *class, const char *folder,
                      const bt_component_filter *muxer)
{
    bt_value *parameters = bt_value_map_create(), *inputs;
    const bt_component_source *source;

    renew_patience();
    if (is_metadata_cut(folder))
        fail("its metadata is cut short");
    if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
        bt_value_array_append_string_element(inputs, folder) ||
        bt_graph_add_source_component(graph, class, folder, parameters, BT_LOGGING_LEVEL_NONE,
                                      &source))
        fail("its metadata cannot be read");
    bt_value_put_ref(parameters);
    /* The muxer adds a port whenever its last is taken. */
    for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++)
        if (bt_graph_connect_ports(graph,
                                   bt_component_source_borrow_output_port_by_index_const(source, i),
                                   bt_component_filter_borrow_input_port_by_index_const(
                                       muxer, bt_component_filter_get_input_port_count(muxer) - 1),
                                   NULL))
            fail("a stream cannot be opened");
}

int main(int argc, char **argv)
{
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    set_limits(argv + 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setvbuf(stdout, NULL, _IONBF, 0);

    const bt_component_class_source *reader =
        bt_plugin_borrow_source_component_class_by_name_const(find_plugin("ctf"), "fs");
    const bt_component_class_filter *muxing =
        bt_plugin_borrow_filter_component_class_by_name_const(find_plugin("utils"), "muxer");
    bt_graph *graph = bt_graph_create(0);
    const bt_component_filter *muxer;
    const bt_component_sink *sink;
    bt_graph_run_status status;

    if (!reader || !muxing || !graph ||
        bt_graph_add_filter_component(graph, muxing, "/muxer/", NULL, BT_LOGGING_LEVEL_NONE,
                                      &muxer) ||
        bt_graph_add_simple_sink_component(graph, "/sink/", NULL, consume, NULL, NULL, &sink))
        fail("libbabeltrace2 cannot be set up");
    for (int i = 1; i < argc; i++)
        add_trace(graph, reader, argv[i], muxer);
    if (bt_graph_connect_ports(graph,
                               bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
                               bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
        fail("libbabeltrace2 cannot be set up");
    while ((status = bt_graph_run(graph)) == BT_GRAPH_RUN_STATUS_AGAIN)
        continue;
    if (status != BT_GRAPH_RUN_STATUS_OK)
        fail("its events cannot be decoded");
    return ppw_ctf_flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
