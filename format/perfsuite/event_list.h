/* PerfSuite's configuration files: the events to count, or the one to profile by. */
#pragma once

#include "format/perfsuite/xml.h"

#include <stdint.h>

#define PPW_MAX_LISTED_EVENTS 32
/* The folder of the lists that PPW ships. */
#define PPW_EVENT_LISTS PPW_DATADIR "/perfsuite/xml/pshwpc"
/* Profiles by CPU time. Its threshold is in microseconds. */
#define PPW_TIMER_EVENT "ITIMER_PROF"

/* All zero is an empty list. */
struct ppw_event_list {
    bool is_profile;    /* it has one event */
    uint64_t threshold; /* events between a profile's samples; 0 if not given */
    char domain[8];     /* "user", "kernel", "all", or empty */
    uint32_t count;
    char names[PPW_MAX_LISTED_EVENTS][128];
};

/* Refuses PAPI's rate events, a name that is there already, and one too long or too many. */
bool ppw_event_list_add(struct ppw_event_list *list, const char *name,
                        struct ppw_xml_problem *problem);
/* Takes any case. */
bool ppw_event_list_set_domain(struct ppw_event_list *list, const char *domain);
/* The problem does not name the file. */
bool ppw_event_list_read(struct ppw_event_list *list, const char *path,
                         struct ppw_xml_problem *problem);
/* The file's text, for free(); NULL without memory. */
char *ppw_event_list_format(const struct ppw_event_list *list);

/* "preset", "timer" or "native", which follows from the name. */
const char *ppw_event_type(const char *name);
/* A whole number above 0, between any blanks; otherwise 0. */
uint64_t ppw_threshold_parse(const char *text);
