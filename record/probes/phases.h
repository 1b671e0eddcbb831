/* The user's API, as record/module/link.h describes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void ppw_user_phase_begin(const char *name, size_t length, const uintptr_t *slot);
void ppw_user_phase_end(const char *name, size_t length, const uintptr_t *slot);
void ppw_user_mark(const char *name, size_t length, const char *text, const uintptr_t *slot);
int ppw_user_control(int on, const uintptr_t *slot);
unsigned ppw_user_create_event(const char *name, const char *format);
const char *ppw_user_event_name(unsigned event, const char **format);
