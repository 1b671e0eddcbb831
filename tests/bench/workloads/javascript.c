/* Loads a script into Duktape and calls its unit(i) once a unit. */
#include "workload.h"

#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t workload(long units, char **files)
{
    static char script[1 << 16];
    FILE *file = fopen(files[0], "r");
    size_t size = file ? fread(script, 1, sizeof script, file) : 0;
    uint64_t checksum = 0;

    if (!size || size == sizeof script) {
        fprintf(stderr, "cannot load %s\n", files[0]);
        exit(1);
    }
    fclose(file);

    duk_context *engine = duk_create_heap_default();
    duk_eval_lstring_noresult(engine, script, size);
    for (long i = 0; i < units; i++) {
        duk_get_global_string(engine, "unit");
        duk_push_number(engine, (double)i);
        duk_call(engine, 1);
        checksum = checksum * 31 + duk_get_uint(engine, -1);
        duk_pop(engine);
    }
    duk_destroy_heap(engine);
    return checksum;
}
