/* psprocess: turns PerfSuite's reports into text or XML, combines them and splits them. */
#include "config.h"

#include "analyzer/cli/psprocess/psprocess.h"
#include "format/foreign/importer.h"
#include "format/foreign/text.h"
#include "format/perfsuite/text.h"
#include "workspace/workspace.h"

#include <errno.h>
#include <glob.h>
#include <locale.h>
#include <sys/stat.h>

#define MAX_INDENT 16

static struct choices choices;
static gboolean writes_xml, combines, extracts, wants_profile, shows_version;
static char *output, *metric_file, *executable, *pattern, **operands;

static const GOptionEntry entries[] = {
    { "xml", 'x', 0, G_OPTION_ARG_NONE, &writes_xml, "Write XML, with names and metrics", NULL },
    { "combine", 'c', 0, G_OPTION_ARG_NONE, &combines, "Put the reports into one document", NULL },
    { "extract", 0, 0, G_OPTION_ARG_NONE, &extracts,
      "Write each report to NAME.N.xml; -o gives another NAME", NULL },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file", "FILE" },
    { "brief", 'b', 0, G_OPTION_ARG_NONE, &choices.is_brief, "Leave the machine out of the text",
      NULL },
    { "threshold", 't', 0, G_OPTION_ARG_DOUBLE, &choices.least_percent,
      "Leave out a profile's smaller rows", "PERCENT" },
    { "metrics", 'm', 0, G_OPTION_ARG_FILENAME, &metric_file,
      "Use these metrics, not the standard ones", "FILE" },
    { "executable", 'e', 0, G_OPTION_ARG_FILENAME, &executable, "Where the profiled program is now",
      "FILE" },
    { "profile", 0, 0, G_OPTION_ARG_NONE, &wants_profile,
      "Of a run with counters, take the profile instead", NULL },
    { "glob", 0, 0, G_OPTION_ARG_FILENAME, &pattern, "Also read the files that match", "PATTERN" },
    { "version", 'V', 0, G_OPTION_ARG_NONE, &shows_version, "Print the version", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, "REPORT..." },
    { 0 },
};

#define fail(error, domain, ...) (g_set_error(error, domain, 0, __VA_ARGS__), false)

static bool parse(int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);

    g_option_context_set_summary(context, "Shows the reports of psrun and libpshwpc, and any run "
                                          "as such reports. ppwprof and ppw open them too.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  psprocess solver.4711.xml              counts and metrics, as text\n"
                 "  psprocess -c -o all.xml solver.*.xml   one document for all reports\n"
                 "  psprocess -x run.ppw                   a run as PerfSuite's XML");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (!operands && !pattern && !shows_version)
        return fail(error, G_OPTION_ERROR, "name a report to read");
    if (combines && extracts)
        return fail(error, G_OPTION_ERROR, "give either --combine or --extract");
    return (choices.least_percent >= 0 && choices.least_percent <= 100) ||
           fail(error, G_OPTION_ERROR, "-t takes a percentage from 0 to 100");
}

static void say(const char *text)
{
    fputs("psprocess: ", stderr);
    ppw_ps_print_plain(stderr, text);
    fputc('\n', stderr);
}

static bool load_run(ppw_ps_reports *all, const char *path, GError **error)
{
    g_autoptr(ppw_reader) reader = ppw_open_run(path, error);

    if (reader && !ppw_reader_records(reader)->location_count)
        return fail(error, G_FILE_ERROR,
                    "%s has no recorded thread; ppwprof export --as=counter-log writes a monitor's "
                    "readings",
                    path);

    ppw_xml *root = reader ? reports_of_run(reader, wants_profile, error) : NULL;

    for (uint32_t i = 0; root && i < ppw_reader_records(reader)->notice_count; i++)
        say(ppw_reader_records(reader)->notices[i].text);
    return root && ppw_ps_reports_adopt(all, root, path, error);
}

static bool load_one(ppw_ps_reports *all, const char *path, GError **error)
{
    struct stat in, out;

    if (output && !extracts && stat(path, &in) == 0 && stat(output, &out) == 0 &&
        in.st_dev == out.st_dev && in.st_ino == out.st_ino)
        return fail(error, G_OPTION_ERROR, "-o would overwrite the input %s", path);

    const struct ppw_importer *importer = ppw_importer_of(path);
    bool is_run = importer ? importer != &ppw_perfsuite_importer
                           : g_file_test(path, G_FILE_TEST_IS_REGULAR) && ppw_is_run(path);

    return (is_run ? load_run : ppw_ps_reports_load)(all, g_intern_string(path), error);
}

static bool load(ppw_ps_reports *all, GError **error)
{
    glob_t found = { 0 };
    bool is_good = !pattern || glob(pattern, 0, NULL, &found) == 0 ||
                   fail(error, G_FILE_ERROR, "no file matches %s", pattern);

    all->executable = executable;
    for (char **path = operands; is_good && path && *path; path++)
        is_good = load_one(all, *path, error);
    for (size_t i = 0; is_good && i < found.gl_pathc; i++)
        is_good = load_one(all, found.gl_pathv[i], error);
    globfree(&found);
    return is_good;
}

/* A NULL path is the standard output. */
static bool write_text(const char *path, const char *mode, const char *text, GError **error)
{
    FILE *file = !text ? NULL : path ? fopen(path, mode) : stdout;

    if (file && (fputs(text, file) >= 0) & (fclose(file) == 0))
        return true;
    return ppw_store_fail_errno(error, path ? path : "standard output", "written",
                                text ? errno : ENOMEM);
}

static const char *format(const ppw_xml *document)
{
    const char *given = g_getenv("PSPROCESS_XML_INDENT");
    guint64 indent = PPW_XML_INDENT;

    if (given)
        g_ascii_string_to_unsigned(given, 10, 0, MAX_INDENT, &indent, NULL);
    return ppw_xml_format(document, (unsigned)indent);
}

static bool extract(const ppw_ps_reports *all, GError **error)
{
    for (unsigned i = 0; i < all->reports->len; i++) {
        const struct ppw_ps_report *report = PPW_PS_REPORT(all, i);
        g_autofree char *name = g_path_get_basename(report->path);

        name[strcspn(name, ".")] = '\0';

        g_autofree char *path = g_strdup_printf("%s.%u.xml", output ? output : name, i);

        if (!write_text(path, "wxe", format(report->element), error))
            return false;
    }
    return true;
}

static bool write_xml(const ppw_ps_reports *all, GError **error)
{
    const struct ppw_ps_report *first = PPW_PS_REPORT(all, 0);
    bool is_multiple = combines || all->reports->len > 1;

    for (unsigned i = 0; is_multiple && i < all->reports->len; i++)
        if (PPW_PS_REPORT(all, i)->kind != first->kind || first->kind == PPW_PS_RESOURCES)
            return fail(error, G_FILE_ERROR,
                        "%s cannot be combined: a document holds either counts or profiles",
                        PPW_PS_REPORT(all, i)->path);

    ppw_xml *root =
        ppw_xml_new(first->kind == PPW_PS_PROFILE ? "multihwpcprofilereport" : "multihwpcreport");
    const ppw_xml *document = NULL;

    ppw_xml_set(root, "xmlns:perfsuite", "http://perfsuite.ncsa.uiuc.edu/");
    ppw_xml_set(ppw_xml_set(root, "version", "0.4"), "generator", "psprocess");
    for (unsigned i = 0; i < all->reports->len; i++)
        document = add_document(root, PPW_PS_REPORT(all, i), writes_xml ? choices.metrics : NULL);

    bool is_written = write_text(output, "we", format(is_multiple ? root : document), error);

    ppw_xml_free(root);
    return is_written;
}

static bool write_summary(const ppw_ps_reports *all, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);

    if (memory) {
        print_reports(memory, all, &choices);
        fclose(memory);
    }
    return write_text(output, "we", text, error);
}

/* A pattern after -o would otherwise cost the first report that it matches. */
static bool check_output(GError **error)
{
    char head[PPW_HEAD_BYTES] = "";

    if (!output || extracts || !g_file_test(output, G_FILE_TEST_IS_REGULAR))
        return true;
    head[ppw_text_head(output, head, sizeof head - 1)] = '\0';
    if (ppw_is_run(output) || ppw_workspace_recognise(output) ||
        (ppw_is_foreign(output) && !strstr(head, "generator=\"psprocess\"")))
        return fail(error, G_OPTION_ERROR, "-o would overwrite the run, report or workspace %s",
                    output);
    return true;
}

static bool process(GError **error)
{
    g_autoptr(GTree) skipped = ppw_skipped_new();
    g_autoptr(ppw_ps_reports) all = ppw_ps_reports_new(skipped);
    g_autoptr(GArray) metrics = metric_file ? load_metrics(metric_file, error) : standard_metrics();

    if (!(choices.metrics = metrics) || !load(all, error) || !check_output(error))
        return false;

    g_autofree char *losses = ppw_skipped_describe(skipped);

    if (losses)
        say(losses);
    return (extracts ? extract : writes_xml || combines ? write_xml : write_summary)(all, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    setlocale(LC_CTYPE, "");
    if (parse(argc, argv, &error) && shows_version)
        puts("psprocess (" PACKAGE_NAME ") " PACKAGE_VERSION);
    else if (!error)
        process(&error);
    if (!error)
        return 0;
    say(error->message);
    if (error->domain != G_OPTION_ERROR)
        return 1;
    fputs("Try 'psprocess --help'.\n", stderr);
    return 2;
}
