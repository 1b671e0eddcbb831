/* Understands a GCC or Clang command line well enough to add to it. Nothing here rejects one:
 * that is for the compiler, in its own words. */
#include "record/compile/command.h"

#include "record/compile/process.h"
#include "record/compile/response_file.h"

#include <string.h>

static const char TAKES_VALUE[] =
    "-o -x -I -D -U -L -l -A -B -F -J -T -u -e -z -MF -MT -MQ -MJ -include -imacros -idirafter "
    "-iprefix -iquote -isystem -isysroot -imultilib -imultiarch -iwithprefix -iwithprefixbefore "
    "-include-pch -ivfsoverlay -cxx-isystem -isystem-after -Xlinker -Xassembler -Xpreprocessor "
    "-Xclang -Xanalyzer -Xopenmp-target -mllvm -target -arch -rpath -specs -wrapper -aux-info "
    "-dumpbase -dumpbase-ext -dumpdir -resource-dir -fintrinsic-modules-path "
    "-fdebug-compilation-dir -serialize-diagnostics --serialize-diagnostics --param --sysroot "
    "--config --output --language --include --include-directory --define-macro";

/* A second run of the preprocessor must neither repeat these nor have its output shaped by them. */
static const char ABOUT_OUTPUT[] =
    "-M* -Wp,-M* --write-dependencies --write-user-dependencies -P -C -CC -dM -dD -dN -dI -dU -H "
    "-v -### -save-temps* --save-temps* -fpch-preprocess -ftime-trace* -aux-info -dumpbase "
    "-dumpbase-ext -dumpdir -serialize-diagnostics --serialize-diagnostics";

static const char LINK_INPUT[] = "-l* -Wl,* -Xlinker";

static const struct {
    const char *flag;
    unsigned ask;
} OWN_FLAGS[] = {
    { "--inst", ASK_INST },
    { "--inst-functions", ASK_INST | ASK_FUNCTIONS },
    { "--inst-local", ASK_LOCAL },
    { "--inst-portable", ASK_INST | ASK_PORTABLE },
    { "--noinst", ASK_NOINST },
    { "--noinst-functions", ASK_NO_FUNCTIONS },
    { "--ppw-verbose", ASK_VERBOSE },
    { "--ppw-showcommand", ASK_SHOW },
    { "--ppw-overschedule", ASK_NOTHING },
    { "--ppw-help", ASK_HELP },
    { "-V", ASK_VERSION },
};

static const char *const STAGE_FLAGS[] = {
    [STAGE_PREPROCESS] = "-E -M -MM --preprocess",
    [STAGE_CHECK] = "-fsyntax-only --analyze --precompile",
    [STAGE_ASSEMBLY] = "-S --assemble",
    [STAGE_OBJECT] = "-c --compile",
};

static const struct {
    const char *suffixes, *x_options;
    enum language language;
    bool needs_preprocessing;
} KINDS[] = {
    { ".c .cc .cp .cxx .cpp .CPP .c++ .C .m .mm .M .cppm .upc",
      "c c++ objective-c objective-c++ upc", LANGUAGE_C, true },
    { ".i .ii .mi .mii", "cpp-output c++-cpp-output", LANGUAGE_C, false },
    { ".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc", "c-header c++-header", LANGUAGE_HEADER, true },
    { ".F .FOR .FTN .fpp .FPP .F90 .F95 .F03 .F08", "f77-cpp-input f95-cpp-input", LANGUAGE_FORTRAN,
      true },
    { ".f .for .ftn .f90 .f95 .f03 .f08", "f77 f95", LANGUAGE_FORTRAN, false },
    { ".S .sx", "assembler-with-cpp", LANGUAGE_ASSEMBLER, true },
    { ".s", "assembler", LANGUAGE_ASSEMBLER, false },
};

static bool is_one_of(const char *word, const char *patterns)
{
    size_t word_length = strlen(word);

    for (const char *at = patterns; *at;) {
        size_t length = strcspn(at, " ");

        if (at[length - 1] == '*' ? strncmp(word, at, length - 1) == 0
                                  : length == word_length && memcmp(word, at, length) == 0)
            return true;
        at += length + (at[length] == ' ');
    }
    return false;
}

static unsigned own_flag(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OWN_FLAGS); i++)
        if (g_str_equal(word, OWN_FLAGS[i].flag))
            return OWN_FLAGS[i].ask;
    return 0;
}

static void add_input(struct command *command, const char *path, const char *x_option)
{
    const char *suffix = strrchr(path, '.');

    if (!suffix)
        suffix = g_str_equal(path, "-") ? ".c" : "";
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        if (x_option ? is_one_of(x_option, KINDS[i].x_options)
                     : is_one_of(suffix, KINDS[i].suffixes)) {
            struct source source = { path, x_option, KINDS[i].language,
                                     KINDS[i].needs_preprocessing };

            g_array_append_val(command->sources, source);
            return;
        }
    }
    command->has_link_input = true;
}

/* The value of `word` if it is the option with that short or long name, or NULL. */
static const char *value_of(const char *word, const char *next, const char *short_name,
                            const char *long_name)
{
    size_t length = strlen(long_name);

    if (g_str_has_prefix(word, short_name))
        return next ? next : word + strlen(short_name);
    if (strncmp(word, long_name, length) == 0)
        return word[length] == '=' ? word + length + 1 : next;
    return NULL;
}

static bool take_stage(struct command *command, const char *word)
{
    for (enum stage stage = 0; stage < STAGE_LINK; stage++) {
        if (is_one_of(word, STAGE_FLAGS[stage])) {
            command->stage = MIN(command->stage, stage);
            return true;
        }
    }
    return false;
}

static void classify(struct command *command)
{
    const GPtrArray *words = command->expanded;
    const char *x_option = NULL;

    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i], *next = NULL, *value;

        if (word[0] != '-' || word[1] == '\0') {
            add_input(command, word, x_option);
            continue;
        }
        if (is_one_of(word, TAKES_VALUE)) {
            if (i + 1 == words->len) {
                /* Whatever we added would become the missing value. */
                g_array_set_size(command->sources, 0);
                command->has_link_input = false;
                return;
            }
            next = words->pdata[++i];
        }
        if ((value = value_of(word, next, "-o", "--output")))
            command->output = value;
        else if ((value = value_of(word, next, "-x", "--language")))
            x_option = g_str_equal(value, "none") ? NULL : value;
        else if (!take_stage(command, word) && !is_one_of(word, ABOUT_OUTPUT))
            words_add(command->options, word, next, NULL);
        command->has_link_input |= is_one_of(word, LINK_INPUT);
    }
}

/* These two flags overrule the suffix and -x. */
static void apply_preprocessing_flags(struct command *command)
{
    const char *fortran = command_find(command, "-cpp -nocpp");

    for (guint i = 0; fortran && i < command->sources->len; i++) {
        struct source *source = &g_array_index(command->sources, struct source, i);

        if (source->language == LANGUAGE_FORTRAN)
            source->needs_preprocessing = g_str_equal(fortran, "-cpp");
    }
}

struct command *command_parse(char *const *arguments)
{
    struct command *command = g_new(struct command, 1);
    bool is_value = false;

    *command = (struct command){
        .forwarded = words_new(NULL),
        .options = words_new(NULL),
        .expanded = words_new(NULL),
        .sources = g_array_new(FALSE, FALSE, sizeof(struct source)),
        .stage = STAGE_LINK,
    };
    for (; *arguments; arguments++) {
        unsigned ask = is_value ? 0 : own_flag(*arguments);

        is_value = !is_value && is_one_of(*arguments, TAKES_VALUE);
        command->asks |= ask;
        if (ask)
            continue;

        g_autoptr(GPtrArray) words = response_file_expand(*arguments);
        words_add_all(command->expanded, words);
        words_add(command->forwarded, *arguments, NULL);
    }
    classify(command);
    apply_preprocessing_flags(command);
    return command;
}

void command_free(struct command *command)
{
    if (!command)
        return;
    g_ptr_array_unref(command->forwarded);
    g_ptr_array_unref(command->options);
    g_ptr_array_unref(command->expanded);
    g_array_unref(command->sources);
    g_free(command);
}

const char *command_find(const struct command *command, const char *patterns)
{
    const char *found = NULL;

    for (guint i = 0; i < command->expanded->len; i++) {
        const char *word = command->expanded->pdata[i];

        if (is_one_of(word, patterns))
            found = word;
        i += word[0] == '-' && is_one_of(word, TAKES_VALUE);
    }
    return found;
}

GPtrArray *command_values(const struct command *command, const char *option)
{
    GPtrArray *values = g_ptr_array_new();

    for (guint i = 0; i < command->options->len; i++) {
        char *word = command->options->pdata[i];
        char *next = is_one_of(word, TAKES_VALUE) ? command->options->pdata[++i] : NULL;

        if (next ? g_str_equal(word, option) : g_str_has_prefix(word, option))
            g_ptr_array_add(values, next ? next : word + strlen(option));
    }
    return values;
}

bool command_links(const struct command *command)
{
    bool has_input = command->has_link_input;

    for (guint i = 0; i < command->sources->len; i++)
        has_input |= g_array_index(command->sources, struct source, i).language != LANGUAGE_HEADER;
    return command->stage == STAGE_LINK && has_input;
}

bool command_is_stdin(const struct source *source)
{
    return g_str_equal(source->path, "-");
}

char *command_output_of(const struct command *command, const struct source *source)
{
    if (command->output)
        return g_strdup(command->output);
    if (command->stage == STAGE_LINK)
        return g_strdup("a.out");

    g_autofree char *stem = g_path_get_basename(source->path);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return g_strconcat(stem, ".o", NULL);
}
