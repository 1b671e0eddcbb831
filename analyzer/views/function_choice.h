/* Finds the function that a query names. */
#pragma once

#include "analyzer/views/runs.h"

/* The full name of the query's function: that name itself, or else the only one that is it but for
 * its parameters, or else the only one that holds it. The error lists the candidates. */
const char *ppw_job_function(const struct ppw_view_job *job, GError **error);
