/* A style sheet that takes its colours from the theme, and keeps the bars low. */
#include "analyzer/gui/look.h"

#include <gtk/gtk.h>

static const char style[] =
    ".ppw-bar { padding: 4px 8px; }"
    ".ppw-bar > * button, .ppw-bar > button, .ppw-bar > entry, .ppw-heading-bar button,"
    "    .ppw-corner button { min-height: 24px; padding: 1px 7px; }"
    ".ppw-heading-bar { padding: 1px 4px 1px 10px; min-height: 28px; }"
    ".ppw-bar, .ppw-heading-bar { background: @theme_bg_color; border-bottom: 1px solid @borders; }"
    ".ppw-sides textview border { background: @theme_bg_color; color: alpha(@theme_fg_color, 0.7); "
    "}"
    ".ppw-sides { background: @borders; }"
    ".ppw-sides > box { background: @theme_bg_color; }"
    "notebook.ppw-groups > header tab { min-height: 24px; padding: 3px 10px; font-weight: bold; }"
    "notebook.ppw-views > header { background: @theme_bg_color; }"
    "notebook.ppw-views > header tab { min-height: 22px; padding: 3px 7px; margin: 0 1px -1px; }"
    "notebook.ppw-views > header tab:checked { box-shadow: inset 0 -2px @theme_selected_bg_color; }"
    "notebook > header tab:not(:checked) { color: alpha(@theme_fg_color, 0.85); }"
    "tab:not(:checked) .ppw-idle { opacity: 0.5; }"
    ".ppw-corner { padding: 2px 4px 0; }"
    "treeview header button { color: @theme_fg_color; background-color: @theme_bg_color;"
    "    font-weight: normal; }"
    "treeview.view { border-top-color: alpha(@theme_fg_color, 0.08); }"
    ".dim-label { opacity: 0.72; }"
    "label.error { color: mix(#ff3030, @theme_fg_color, 0.35); }"
    "entry.error { color: @theme_text_color; }"
    ".ppw-heading { font-weight: bold; }"
    ".ppw-title { font-weight: bold; font-size: 125%; }"
    ".ppw-notices { padding: 4px 10px; background: alpha(#e69f00, 0.14); font-size: 92%; }"
    ".ppw-notices > button { min-height: 20px; padding: 0 7px; }"
    ".ppw-banner { padding: 8px 12px; background: alpha(#e69f00, 0.2); }"
    ".ppw-foot { border-top: 1px solid @borders; }"
    ".ppw-foot > .ppw-bar { border: none; padding: 6px 8px 2px; }"
    ".ppw-status { padding: 3px 10px 5px; font-size: 92%; opacity: 0.8; }"
    ".ppw-steps { padding: 12px 18px; background: @theme_base_color;"
    "    border-bottom: 1px solid @borders; }"
    ".ppw-step { min-width: 24px; min-height: 24px; border-radius: 12px; font-weight: bold;"
    "    background: alpha(@theme_fg_color, 0.12); }"
    ".ppw-now .ppw-step { background: @theme_selected_bg_color; color: @theme_selected_fg_color; }"
    ".ppw-now { font-weight: bold; }"
    ".ppw-way:checked { background: alpha(@theme_selected_bg_color, 0.16);"
    "    border-color: @theme_selected_bg_color; box-shadow: inset 0 0 0 1px "
    "@theme_selected_bg_color; }"
    ".ppw-actions { padding: 10px 18px; border-top: 1px solid @borders; }"
    ".ppw-toast { margin: 18px; padding: 8px 16px; border-radius: 16px; color: white;"
    "    background: alpha(#111, 0.88); }"
    ".ppw-commands { padding: 14px 20px; margin: 6px 0; border: 1px solid @borders;"
    "    border-radius: 6px; background: @theme_base_color; font-family: monospace; }";

void ppw_look_install(void)
{
    g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();

    /* So that the arrow points down when the values fall. */
    g_object_set(gtk_settings_get_default(), "gtk-alternative-sort-arrows", TRUE, NULL);
    gtk_css_provider_load_from_data(provider, style, -1, NULL);
    gtk_style_context_add_provider_for_screen(gdk_screen_get_default(),
                                              GTK_STYLE_PROVIDER(provider),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}
