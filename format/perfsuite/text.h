/* The layout of PerfSuite's text reports: headings, and labels with dot leaders. */
#pragma once

#include "format/perfsuite/xml.h"

#include <stdio.h>

#define PPW_PS_LINE_WIDTH 92

/* Control characters become '?'. */
void ppw_ps_print_plain(FILE *file, const char *text);
void ppw_ps_print_heading(FILE *file, const char *title);
/* Prints nothing for a NULL value. */
void ppw_ps_print_line(FILE *file, const char *label, const char *value);
/* The sections on the processor, caches and TLBs of a <machineinfo>. */
void ppw_ps_print_machine(FILE *file, const ppw_xml *machine);
