/* Reads the @file arguments of a compiler command. */
#pragma once

#include <glib.h>

/* The words that `argument` stands for: itself, unless it names a readable @file. */
GPtrArray *response_file_expand(const char *argument);
