/* Says what an open descriptor stands for, as a user would name it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A path, or for anything else a description in parentheses. False if it is not open. */
bool ppw_file_name(int descriptor, char *name, size_t size);
