/* Every table and column of format version 1. */
#include "format/store/schema.h"

#include "format/store/awaited.h"

/* Each list below defines RECORD as the struct that it describes. */
#define FIELD(member, ...)                                               \
    {                                                                    \
        .name = #member, .offset = offsetof(RECORD, member), __VA_ARGS__ \
    }
#define OPTIONAL .optional = true
#define BOOL .type = PPW_FIELD_BOOL, .max = 1
#define BELOW(limit) .type = PPW_FIELD_32, .max = (int64_t)(limit)-1
#define NUMBER BELOW(INT64_C(1) << 32)
#define ID(table) BELOW(PPW_NO_ID), .target = &ppw_schema[PPW_STORE_##table]
#define AMOUNT .type = PPW_FIELD_64, .max = INT64_MAX
#define TIME .type = PPW_FIELD_64, .min = -PPW_MAX_TIME_NS, .max = PPW_MAX_TIME_NS
#define BITS .type = PPW_FIELD_64, .min = INT64_MIN, .max = INT64_MAX
#define TEXT .type = PPW_FIELD_TEXT
#define ARRAY(element, count)                                 \
    .type = PPW_FIELD_ARRAY, .element_size = sizeof(element), \
    .count_offset = offsetof(RECORD, count)
#define END          \
    {                \
        .name = NULL \
    }

#define RECORD struct ppw_summary
static const struct ppw_field summary[] = {
    FIELD(wall_ns, AMOUNT), FIELD(events, AMOUNT), FIELD(nodes, NUMBER),
    FIELD(has_trace, BOOL), FIELD(complete, BOOL), END,
};
#undef RECORD

#define RECORD struct ppw_fact
static const struct ppw_field facts[] = { FIELD(key, TEXT), FIELD(value, TEXT), END };
#undef RECORD

#define RECORD struct ppw_run_notice
static const struct ppw_field notices[] = { FIELD(id, TEXT), FIELD(text, TEXT), END };
#undef RECORD

#define RECORD struct ppw_module
static const struct ppw_field modules[] = { FIELD(path, TEXT), FIELD(build_id, TEXT, OPTIONAL),
                                            END };
#undef RECORD

#define RECORD struct ppw_file
static const struct ppw_field files[] = {
    FIELD(path, TEXT),
    FIELD(snapshot, BELOW(PPW_NO_ID), OPTIONAL),
    END,
};
#undef RECORD

#define RECORD struct ppw_region
static const struct ppw_field regions[] = {
    FIELD(name, TEXT),
    FIELD(class, BELOW(PPW_CLASS_COUNT)),
    FIELD(kind, BELOW(PPW_REGION_KIND_COUNT)),
    FIELD(file, ID(FILES), OPTIONAL),
    FIELD(line, NUMBER),
    FIELD(module, ID(MODULES), OPTIONAL),
    FIELD(address, BITS),
    FIELD(throttled, BOOL),
    FIELD(visibility, BELOW(PPW_INVISIBLE + 1)),
    END,
};
#undef RECORD

#define RECORD struct ppw_site
static const struct ppw_field sites[] = {
    FIELD(region, ID(REGIONS)),
    FIELD(file, ID(FILES), OPTIONAL),
    FIELD(line, NUMBER),
    END,
};
#undef RECORD

#define RECORD struct ppw_path
static const struct ppw_field paths[] = {
    FIELD(parent, ID(PATHS), OPTIONAL),
    FIELD(site, ID(SITES)),
    END,
};
#undef RECORD

#define RECORD struct ppw_process
static const struct ppw_field processes[] = {
    FIELD(host, TEXT),
    FIELD(command, TEXT),
    FIELD(pid, BITS),
    FIELD(parent, ID(PROCESSES), OPTIONAL),
    FIELD(rank, BELOW(INT32_MAX), OPTIONAL),
    FIELD(start_ns, TIME),
    FIELD(end_ns, TIME),
    FIELD(complete, BOOL),
    FIELD(origin_ticks, BITS),
    FIELD(origin_ns, TIME),
    FIELD(ns_per_tick, .type = PPW_FIELD_REAL, .max = PPW_MAX_TIME_NS),
    END,
};
#undef RECORD

#define RECORD struct ppw_location
static const struct ppw_field locations[] = {
    FIELD(process, ID(PROCESSES)),
    FIELD(thread, NUMBER),
    FIELD(node, NUMBER),
    FIELD(name, TEXT),
    FIELD(start_ns, TIME),
    FIELD(end_ns, TIME),
    FIELD(cpu_ns, AMOUNT, OPTIONAL),
    FIELD(events, AMOUNT),
    FIELD(working, BOOL),
    FIELD(last_path, ID(PATHS)),
    END,
};
#undef RECORD

#define RECORD struct ppw_group
static const struct ppw_field groups[] = {
    FIELD(name, TEXT),
    FIELD(nodes, ARRAY(uint32_t, node_count)),
    END,
};
#undef RECORD

#define RECORD struct ppw_counter
static const struct ppw_field counters[] = {
    FIELD(name, TEXT),
    FIELD(unit, TEXT),
    FIELD(backend, TEXT, OPTIONAL),
    FIELD(domain, TEXT, OPTIONAL),
    FIELD(problem, TEXT, OPTIONAL),
    FIELD(alias, TEXT, OPTIONAL),
    FIELD(scope, BELOW(PPW_SCOPE_COUNT)),
    FIELD(turn, NUMBER),
    FIELD(is_level, BOOL),
    END,
};
#undef RECORD

#define RECORD struct ppw_counter_sum
static const struct ppw_field counter_sums[] = {
    FIELD(location, ID(LOCATIONS)), FIELD(counter, ID(COUNTERS)),
    FIELD(value, AMOUNT),           FIELD(enabled_ns, AMOUNT),
    FIELD(running_ns, AMOUNT),      FIELD(estimated, BOOL),
    FIELD(cut_short, BOOL),         END,
};
#undef RECORD

#define RECORD struct ppw_line_count
static const struct ppw_field line_counts[] = {
    FIELD(region, ID(REGIONS)),   FIELD(file, ID(FILES)), FIELD(line, NUMBER),
    FIELD(counter, ID(COUNTERS)), FIELD(value, AMOUNT),   END,
};
#undef RECORD

#define RECORD struct ppw_path_count
static const struct ppw_field counts[] = {
    FIELD(path, ID(PATHS)),        FIELD(counter, ID(COUNTERS)),
    FIELD(self, AMOUNT, OPTIONAL), FIELD(total, AMOUNT),
    FIELD(outermost, AMOUNT),      FIELD(self_estimated, BOOL),
    FIELD(total_estimated, BOOL),  END,
};
#undef RECORD

#define RECORD struct ppw_interval_count
static const struct ppw_field interval_counts[] = {
    FIELD(end_ns, TIME),
    FIELD(counter, ID(COUNTERS)),
    FIELD(start_ns, TIME),
    FIELD(value, AMOUNT),
    END,
};
#undef RECORD

#define RECORD struct ppw_line_cost
static const struct ppw_field line_costs[] = {
    FIELD(region, ID(REGIONS)), FIELD(file, ID(FILES)), FIELD(line, NUMBER),
    FIELD(samples, AMOUNT),     FIELD(time_ns, AMOUNT), END,
};
#undef RECORD

#define RECORD struct ppw_cost
static const struct ppw_field costs[] = {
    FIELD(path, ID(PATHS)),
    FIELD(self_ns, AMOUNT),
    FIELD(total_ns, AMOUNT),
    FIELD(outer_ns, AMOUNT),
    FIELD(min_ns, AMOUNT, OPTIONAL),
    FIELD(max_ns, AMOUNT, OPTIONAL),
    FIELD(calls, AMOUNT),
    FIELD(samples, AMOUNT),
    FIELD(estimated, BOOL),
    FIELD(ended_unseen, BOOL),
    FIELD(untimed_calls, BOOL),
    FIELD(unread, BOOL),
    END,
};
#undef RECORD

#define RECORD struct ppw_transfer_sum
static const struct ppw_field transfers[] = {
    FIELD(initiator, NUMBER),
    FIELD(peer, NUMBER),
    FIELD(path, ID(PATHS)),
    FIELD(kind, BELOW(PPW_TRANSFER_ATOMIC + 1)),
    FIELD(size_range, BELOW(PPW_SIZE_RANGES)),
    FIELD(operations, AMOUNT),
    FIELD(bytes, AMOUNT),
    END,
};
#undef RECORD

#define RECORD struct ppw_lock_wait
static const struct ppw_field lock_waits[] = {
    FIELD(location, ID(LOCATIONS)),
    FIELD(path, ID(PATHS)),
    FIELD(holder, ID(LOCATIONS), OPTIONAL),
    FIELD(holder_site, ID(SITES), OPTIONAL),
    FIELD(waits, AMOUNT),
    FIELD(wait_ns, AMOUNT),
    FIELD(max_ns, AMOUNT),
    END,
};
#undef RECORD

#define RECORD struct ppw_heap
static const struct ppw_field heaps[] = {
    FIELD(process, ID(PROCESSES)),
    FIELD(ending, BELOW(PPW_HEAP_END_COUNT)),
    FIELD(peak_bytes, AMOUNT),
    END,
};
#undef RECORD

#define RECORD struct ppw_heap_site
static const struct ppw_field heap_sites[] = {
    FIELD(heap, ID(HEAPS)),       FIELD(function, TEXT),
    FIELD(allocator, TEXT),       FIELD(file, ID(FILES), OPTIONAL),
    FIELD(line, NUMBER),          FIELD(allocations, AMOUNT),
    FIELD(bytes, AMOUNT),         FIELD(peak_bytes, AMOUNT),
    FIELD(bytes_at_peak, AMOUNT), FIELD(live_blocks, AMOUNT),
    FIELD(live_bytes, AMOUNT),    END,
};
#undef RECORD

#define RECORD struct ppw_file_use
static const struct ppw_field file_uses[] = {
    FIELD(location, ID(LOCATIONS)),
    FIELD(site, ID(SITES), OPTIONAL),
    FIELD(name, TEXT),
    FIELD(access, BELOW(PPW_ACCESS_COUNT)),
    FIELD(operations, AMOUNT),
    FIELD(bytes, AMOUNT),
    FIELD(time_ns, AMOUNT),
    END,
};
#undef RECORD

#define RECORD struct ppw_array
static const struct ppw_field arrays[] = {
    FIELD(name, TEXT, OPTIONAL),
    FIELD(type, TEXT, OPTIONAL),
    FIELD(kind, BELOW(PPW_ARRAY_KIND_COUNT)),
    FIELD(site, ID(SITES)),
    FIELD(element_bytes, AMOUNT, OPTIONAL),
    FIELD(blocks, AMOUNT),
    FIELD(block_bytes, AMOUNT),
    FIELD(first_node, BELOW(PPW_MAX_ARRAY_NODES)),
    FIELD(nodes, BELOW(PPW_MAX_ARRAY_NODES + 1), .min = 1),
    FIELD(allocations, AMOUNT),
    END,
};
#undef RECORD

#define RECORD struct ppw_awaited
static const struct ppw_field awaited[] = {
    FIELD(location, ID(LOCATIONS)),
    FIELD(kind, BELOW(PPW_AWAIT_KINDS)),
    FIELD(peer, BELOW(PPW_NO_ID), OPTIONAL),
    FIELD(tag, BELOW(PPW_NO_ID), OPTIONAL),
    FIELD(communicator, TEXT, OPTIONAL),
    FIELD(among, NUMBER, .min = 1),
    FIELD(needs_all, BOOL),
    END,
};
#undef RECORD

#define RECORD struct ppw_packed_snapshot
static const struct ppw_field snapshots[] = {
    FIELD(sha256, TEXT),
    FIELD(size, BELOW(PPW_MAX_SNAPSHOT_BYTES + 1)),
    FIELD(zlib, ARRAY(uint8_t, zlib_size)),
    END,
};
#undef RECORD

#define RECORD struct ppw_site_map_row
static const struct ppw_field site_maps[] = {
    FIELD(sites, ARRAY(uint32_t, count)),
    FIELD(node_groups, ARRAY(uint32_t, group_count)),
    FIELD(clock_shifts, ARRAY(struct ppw_clock_shift, shift_count)),
    FIELD(counters, ARRAY(uint32_t, counter_count)),
    END,
};
#undef RECORD

#define RECORD struct ppw_chunk_row
static const struct ppw_field chunks[] = {
    FIELD(location, ID(LOCATIONS)),
    FIELD(start_ns, TIME),
    FIELD(end_ns, TIME),
    FIELD(events, NUMBER),
    FIELD(depth, NUMBER),
    FIELD(bytes, ARRAY(uint8_t, size)),
    END,
};
#undef RECORD

#define RECORD struct ppw_outline_row
static const struct ppw_field outlines[] = {
    FIELD(location, ID(LOCATIONS)),
    FIELD(start_ns, TIME),
    FIELD(end_ns, TIME),
    FIELD(chunk_events, NUMBER),
    FIELD(is_outlined, BOOL),
    FIELD(bytes, ARRAY(uint8_t, size)),
    END,
};
#undef RECORD

const struct ppw_schema_table ppw_schema[PPW_STORE_TABLES] = {
    [PPW_STORE_SUMMARY] = { "summary", sizeof(struct ppw_summary), summary, .key = "id" },
    [PPW_STORE_FACTS] = { "facts", sizeof(struct ppw_fact), facts, .key = "id" },
    [PPW_STORE_NOTICES] = { "notices", sizeof(struct ppw_run_notice), notices, .key = "number" },
    [PPW_STORE_MODULES] = { "modules", sizeof(struct ppw_module), modules, .key = "id" },
    [PPW_STORE_FILES] = { "files", sizeof(struct ppw_file), files, .key = "id" },
    [PPW_STORE_REGIONS] = { "regions", sizeof(struct ppw_region), regions, .key = "id" },
    [PPW_STORE_SITES] = { "sites", sizeof(struct ppw_site), sites, .key = "id" },
    [PPW_STORE_PATHS] = { "paths", sizeof(struct ppw_path), paths, .key = "id" },
    [PPW_STORE_PROCESSES] = { "processes", sizeof(struct ppw_process), processes, .key = "id" },
    [PPW_STORE_LOCATIONS] = { "locations", sizeof(struct ppw_location), locations, .key = "id" },
    [PPW_STORE_GROUPS] = { "node_groups", sizeof(struct ppw_group), groups, .key = "id" },
    [PPW_STORE_COUNTERS] = { "counters", sizeof(struct ppw_counter), counters, .key = "id" },
    [PPW_STORE_COUNTER_SUMS] = { "counter_sums", sizeof(struct ppw_counter_sum), counter_sums,
                                 .key = "id" },
    [PPW_STORE_TOTAL_COUNTS] = { "total_counts", sizeof(struct ppw_path_count), counts,
                                 .key = "id" },
    [PPW_STORE_LINE_COSTS] = { "line_costs", sizeof(struct ppw_line_cost), line_costs,
                               .key = "id" },
    [PPW_STORE_LINE_COUNTS] = { "line_counts", sizeof(struct ppw_line_count), line_counts,
                                .key = "id" },
    [PPW_STORE_TOTAL_COSTS] = { "total_costs", sizeof(struct ppw_cost), costs, .key = "id" },
    [PPW_STORE_LOCK_WAITS] = { "lock_waits", sizeof(struct ppw_lock_wait), lock_waits,
                               .key = "id" },
    [PPW_STORE_HEAPS] = { "heaps", sizeof(struct ppw_heap), heaps, .key = "id" },
    [PPW_STORE_HEAP_SITES] = { "heap_sites", sizeof(struct ppw_heap_site), heap_sites,
                               .key = "id" },
    [PPW_STORE_FILE_USES] = { "file_uses", sizeof(struct ppw_file_use), file_uses, .key = "id" },
    [PPW_STORE_ARRAYS] = { "arrays", sizeof(struct ppw_array), arrays, .key = "id" },
    [PPW_STORE_AWAITED] = { "awaited", sizeof(struct ppw_awaited), awaited, .key = "id",
                            .may_be_absent = true },
    [PPW_STORE_COSTS] = { "costs", sizeof(struct ppw_cost), costs, "location", "path" },
    [PPW_STORE_TRANSFERS] = { "transfers", sizeof(struct ppw_transfer_sum), transfers, "location",
                              "initiator, peer, path, kind, size_range" },
    [PPW_STORE_COUNTS] = { "counts", sizeof(struct ppw_path_count), counts, "location",
                           "path, counter" },
    [PPW_STORE_INTERVAL_COUNTS] = { "interval_counts", sizeof(struct ppw_interval_count),
                                    interval_counts, "location", "end_ns, counter" },
    [PPW_STORE_SNAPSHOTS] = { "snapshots", sizeof(struct ppw_packed_snapshot), snapshots,
                              .key = "id" },
    [PPW_STORE_SITE_MAPS] = { "site_maps", sizeof(struct ppw_site_map_row), site_maps,
                              .key = "process" },
    [PPW_STORE_CHUNKS] = { "chunks", sizeof(struct ppw_chunk_row), chunks, .key = "id" },
    [PPW_STORE_OUTLINES] = { "outlines", sizeof(struct ppw_outline_row), outlines, .key = "id" },
};

char *ppw_schema_create_sql(enum ppw_store_table table)
{
    static const char *const sql_types[] = {
        [PPW_FIELD_BOOL] = "INTEGER", [PPW_FIELD_32] = "INTEGER", [PPW_FIELD_64] = "INTEGER",
        [PPW_FIELD_REAL] = "REAL",    [PPW_FIELD_TEXT] = "TEXT",  [PPW_FIELD_ARRAY] = "BLOB",
    };
    const struct ppw_schema_table *shape = &ppw_schema[table];
    GString *sql = g_string_new(NULL);

    g_string_printf(sql, "CREATE TABLE %s (%s INTEGER", shape->name, shape->key);
    for (const struct ppw_field *field = shape->fields; field->name; field++)
        g_string_append_printf(sql, ", %s %s", field->name, sql_types[field->type]);
    if (shape->more_key)
        g_string_append_printf(sql, ", PRIMARY KEY (%s, %s)) WITHOUT ROWID", shape->key,
                               shape->more_key);
    else
        g_string_append_printf(sql, ", PRIMARY KEY (%s))", shape->key);
    return g_string_free(sql, false);
}
