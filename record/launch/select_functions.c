/* select-functions SELECTIVE-FILE TRIGGERS MODULE OUTPUT: see format/wire/selection.h. The first
 * two may be empty. */
#include "format/symbols/symbols.h"
#include "format/wire/triggers.h"
#include "record/launch/selective_file.h"

#include <stdlib.h>

/* The rules of each trigger, which are none unless it names a function. */
static GPtrArray *read_triggers(const char *text)
{
    struct ppw_trigger triggers[PPW_MAX_TRIGGERS];
    unsigned count = ppw_triggers_parse(text, triggers);
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(all, triggers[i].kind == PPW_TRIGGER_CALL
                                 ? ppw_selective_rule(triggers[i].name, triggers[i].length)
                                 : g_ptr_array_new());
    return all;
}

static struct ppw_selected judge(const struct ppw_function *function, const GPtrArray *rules,
                                 const GPtrArray *triggers)
{
    const char *file = function->definition.file;
    struct ppw_selected selected = { function->address,
                                     ppw_selective_file_judge(rules, file, function->name), 0 };

    for (unsigned i = 0; i < triggers->len; i++)
        if (ppw_selective_file_judge(triggers->pdata[i], file, function->name)) {
            selected.verdict = PPW_VERDICT_INCLUDE;
            selected.triggers |= 1u << i;
        }
    return selected;
}

static bool select_functions(char **argv, GError **error)
{
    g_autoptr(GPtrArray) rules =
        *argv[1] ? ppw_selective_file_read(argv[1], error) : g_ptr_array_new();
    g_autoptr(GPtrArray) triggers = read_triggers(argv[2]);
    g_autoptr(ppw_symbols) symbols = rules ? ppw_symbols_open(argv[3], NULL, error) : NULL;
    g_autoptr(GArray) selection = g_array_new(false, false, sizeof(struct ppw_selected));
    const struct ppw_function *function;

    if (!symbols)
        return false;
    for (size_t i = 0; (function = ppw_symbols_nth_function(symbols, i)); i++) {
        struct ppw_selected selected = judge(function, rules, triggers);

        if (selected.verdict)
            g_array_append_val(selection, selected);
    }
    return g_file_set_contents_full(
        argv[4], selection->data, (gssize)(selection->len * sizeof(struct ppw_selected)),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
}

/* Silent, since its streams are the program's. The recorder reports a failure. */
int main(int argc, char **argv)
{
    return argc == 5 && select_functions(argv, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}
