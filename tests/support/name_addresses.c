/* name-addresses FILE [BUILD-ID]: describes each hexadecimal address on standard input. */
#include "format/symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>

static void print_line(struct ppw_source_line where)
{
    printf("\t%s:%" PRIu32, where.file ? where.file : "", where.line);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;

    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_symbols) symbols = ppw_symbols_open(argv[1], argv[2], &error);
    if (!symbols) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    for (uint64_t address; scanf("%" SCNx64, &address) == 1;) {
        static const struct ppw_function none = { .name = "" };
        const struct ppw_function *found = ppw_symbols_function(symbols, address);
        const struct ppw_function *function = found ? found : &none;

        printf("%s\t%" PRIu64 "\t%d", function->name, function->address, function->is_local);
        print_line(function->definition);
        print_line(ppw_symbols_line(symbols, address));
        putchar('\n');
    }
    return 0;
}
