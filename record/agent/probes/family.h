/* Finds, in /proc, the threads of a process and of its descendants. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_relative {
    int32_t pid, tid;
    int32_t parent; /* the process's, as it was first seen; 0 for the head of the family */
};

typedef void ppw_relative_visitor(const struct ppw_relative *relative, void *data);

struct ppw_family *ppw_family_new(int32_t pid);
/* It accepts NULL. */
void ppw_family_free(struct ppw_family *family);

/* Visits every thread, parents before their children. An orphan stays in once it has been seen. */
void ppw_family_visit(struct ppw_family *family, ppw_relative_visitor *visit, void *data);
/* The same, as an array of struct ppw_relative. */
GArray *ppw_family_list(struct ppw_family *family);
/* False if the machine has made no thread or process lately, so that a visit finds nothing new; and
 * for a while after a visit, which is the longer the more threads it saw. */
bool ppw_family_is_worth_a_visit(struct ppw_family *family);
