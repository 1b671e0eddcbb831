/* This machine, as PerfSuite's reports describe one. */
#pragma once

#include "format/perfsuite/xml.h"

/* A new <machineinfo> tree. It leaves out what Linux does not tell. */
ppw_xml *ppw_ps_describe_machine(void);
