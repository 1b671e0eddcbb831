/* select-functions SELECTIVE-FILE MODULE OUTPUT: see format/wire/selection.h. */
#include "format/symbols/symbols.h"
#include "record/launch/selective_file.h"

#include <stdlib.h>

static bool select_functions(char **argv, GError **error)
{
    g_autoptr(GPtrArray) rules = ppw_selective_file_read(argv[1], error);
    g_autoptr(ppw_symbols) symbols = rules ? ppw_symbols_open(argv[2], NULL, error) : NULL;
    g_autoptr(GArray) selection = g_array_new(false, false, sizeof(struct ppw_selected));
    const struct ppw_function *function;

    if (!symbols)
        return false;
    for (size_t i = 0; (function = ppw_symbols_nth_function(symbols, i)); i++) {
        struct ppw_selected selected = { function->address,
                                         ppw_selective_file_judge(rules, function->definition.file,
                                                                  function->name) };

        if (selected.verdict)
            g_array_append_val(selection, selected);
    }
    return g_file_set_contents_full(
        argv[3], selection->data, (gssize)(selection->len * sizeof(struct ppw_selected)),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
}

/* Silent, since its streams are the program's. The recorder reports a failure. */
int main(int argc, char **argv)
{
    return argc == 4 && select_functions(argv, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}
