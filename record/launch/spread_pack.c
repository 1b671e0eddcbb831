/* spread-pack, which ppwmpi pack runs: ppwrun --recover on rank 0, with the other ranks reading. */
#include "format/crew/muster.h"
#include "format/pack/far_spools.h"
#include "record/launch/far_folders.h"
#include "record/launch/recover.h"
#include "record/launch/report.h"

#include <signal.h>
#include <stdlib.h>

static int pack(char **arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;

    g_strv_builder_add_many(builder, "ppwrun", "--recover", NULL);
    g_strv_builder_addv(builder, (const char **)arguments);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(ppw_options) options = ppw_options_parse(words, &error);

    if (!options) {
        ppw_say("%s (see ppwmpi --help)", error->message);
        return PPW_EXIT_USAGE;
    }
    signal(SIGXFSZ, SIG_IGN);
    return ppw_recover(options) ? EXIT_SUCCESS : PPW_EXIT_FAILED;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    static const struct ppw_trade *const trades[] = { &ppw_folders_trade, &ppw_spools_trade, NULL };
    g_autoptr(GError) error = NULL;
    int status = ppw_crew_muster(trades, &error) ? pack(argv + 1) : EXIT_SUCCESS;

    if (error)
        ppw_say("%s", error->message);
    ppw_crew_disband();
    return error ? PPW_EXIT_FAILED : status;
}
