/* Turns libbabeltrace2's messages into the records of ctf_records.h, on standard output. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <stdbool.h>

/* False, with the cause on standard error, if it cannot be converted or written. */
bool ppw_ctf_take_message(const bt_message *message);
bool ppw_ctf_flush(void);
