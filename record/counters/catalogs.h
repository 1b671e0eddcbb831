/* Within the engine: the places where a name may be found.
 *
 * A lookup is false if the name is none of its kind. Otherwise it has filled in the spec's source,
 * unit, back end and parts, or its problem. */
#pragma once

#include "record/counters/names.h"

#include <glob.h>
#include <stddef.h>

#define PPW_MAX_CORE_KINDS 4
#define PPW_SET_TEXT(field, ...) ((void)snprintf(field, sizeof(field), __VA_ARGS__))

bool ppw_generic_find(struct ppw_counter_spec *spec, const char *name);
/* A PAPI preset, by the generic event that means the same. */
bool ppw_equivalent_find(struct ppw_counter_spec *spec, const char *name);
bool ppw_pmu_find(struct ppw_counter_spec *spec, const char *name);
bool ppw_sensor_find(struct ppw_counter_spec *spec, const char *name);
bool ppw_native_find(struct ppw_counter_spec *spec, const char *name);
bool ppw_preset_find(struct ppw_counter_spec *spec, const char *name);

void ppw_generic_each(ppw_counter_visitor *visit, void *data);
void ppw_equivalent_each(ppw_counter_visitor *visit, void *data);
void ppw_pmu_each(ppw_counter_visitor *visit, void *data);
void ppw_sensor_each(ppw_counter_visitor *visit, void *data);
void ppw_native_each(ppw_counter_visitor *visit, void *data);
void ppw_preset_each(ppw_counter_visitor *visit, void *data);
bool ppw_has_equivalent(const char *preset);

/* Adds a part of weight 1, and returns it; or NULL, with the spec's problem set. */
struct ppw_counter_part *ppw_spec_add_part(struct ppw_counter_spec *spec);
/* Adds a perf event. A generic or raw one is added for each kind of core. */
void ppw_spec_add_event(struct ppw_counter_spec *spec, uint32_t type, const uint64_t config[3]);
/* The perf types of a hybrid processor's kinds of core, and their number: 0 if it has one kind. */
unsigned ppw_core_kinds(uint32_t types[PPW_MAX_CORE_KINDS]);

/* The paths that match a pattern below /sys. The caller frees them with globfree(). */
glob_t ppw_sysfs_glob(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A file's first line, or false. */
bool ppw_read_line(char *line, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
