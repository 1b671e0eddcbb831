/* Has muparser compile and evaluate a translated formula. */
#include "analyzer/views/metrics/formula.h"

#include "analyzer/views/metrics/muparser.h"
#include "analyzer/views/metrics/translate.h"

#include <fenv.h>
#include <math.h>

/* They tell of a step without an answer even where the result hides it, as in 1/(1/0). */
#define FAILED_STEPS (FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW)

/* muparser's codes, which its C header lacks. */
enum {
    TOO_MANY_ARGUMENTS = 14,
    TOO_FEW_ARGUMENTS = 15,
};

struct ppw_formula {
    const struct ppw_muparser *muparser;
    muParserHandle_t parser;
    GArray *operands; /* the parser reads their values */
    GArray *inputs;
};

GQuark ppw_formula_error_quark(void)
{
    return g_quark_from_static_string("ppw_formula_error");
}

void ppw_formula_free(ppw_formula *formula)
{
    if (!formula)
        return;
    formula->muparser->Release(formula->parser);
    g_array_unref(formula->operands);
    g_array_unref(formula->inputs);
    g_free(formula);
}

static void define_operand(ppw_formula *formula, unsigned nth)
{
    struct ppw_operand *operand = &g_array_index(formula->operands, struct ppw_operand, nth);
    char variable[16];
    bool is_new = operand->place >= 0;

    g_snprintf(variable, sizeof variable, "v%u", nth);
    formula->muparser->DefineVar(formula->parser, variable, &operand->value);
    for (unsigned i = 0; i < formula->inputs->len; i++)
        is_new &= g_array_index(formula->inputs, int, i) != operand->place;
    if (is_new)
        g_array_append_val(formula->inputs, operand->place);
}

/* The translation has found all other mistakes. muparser stops just past the token at fault. */
static void explain_refusal(const ppw_formula *formula, ppw_translation *translation,
                            GError **error)
{
    int code = formula->muparser->GetErrorCode(formula->parser);
    int place = formula->muparser->GetErrorPos(formula->parser);
    int last = (int)translation->origins->len - 1;

    translation->fault =
        g_array_index(translation->origins, const char *, place < 0 ? last : MIN(place, last));
    g_set_error_literal(
        error, PPW_FORMULA_ERROR, PPW_FORMULA_ERROR_WRONG,
        code == TOO_MANY_ARGUMENTS || code == TOO_FEW_ARGUMENTS
            ? "the function that ends here takes one argument"
            : "a choice is written CONDITION ? A : B, with spaces around the colon");
}

static ppw_formula *compile(ppw_translation *translation, GError **error)
{
    const struct ppw_muparser *muparser = ppw_muparser(error);

    if (!muparser)
        return NULL;

    ppw_formula *formula = g_new(ppw_formula, 1);

    *formula = (ppw_formula){ muparser, muparser->Create(muBASETYPE_FLOAT),
                              g_steal_pointer(&translation->operands),
                              g_array_new(false, false, sizeof(int)) };
    for (unsigned i = 0; i < formula->operands->len; i++)
        define_operand(formula, i);
    muparser->SetExpr(formula->parser, translation->text->str);
    muparser->Eval(formula->parser); /* the first evaluation compiles */
    if (!muparser->Error(formula->parser))
        return formula;
    explain_refusal(formula, translation, error);
    ppw_formula_free(formula);
    return NULL;
}

ppw_formula *ppw_formula_new(const char *text, const struct ppw_formula_scope *scope,
                             unsigned *column, GError **error)
{
    g_auto(ppw_translation) translation;
    ppw_formula *formula =
        ppw_translate(&translation, text, scope, error) ? compile(&translation, error) : NULL;
    unsigned place = translation.fault ? 1 + g_utf8_strlen(text, translation.fault - text) : 0;

    if (place)
        g_prefix_error(error, "column %u: ", place);
    if (column)
        *column = place;
    return formula;
}

const GArray *ppw_formula_inputs(const ppw_formula *formula)
{
    return formula->inputs;
}

double ppw_formula_value(ppw_formula *formula, const double *values)
{
    struct ppw_operand *operands = (struct ppw_operand *)formula->operands->data;

    for (unsigned i = 0; i < formula->operands->len; i++)
        if (operands[i].place >= 0 && !isfinite(operands[i].value = values[operands[i].place]))
            return NAN;
    if (fetestexcept(FAILED_STEPS)) /* clearing costs more than asking */
        feclearexcept(FAILED_STEPS);

    double value = formula->muparser->Eval(formula->parser);

    /* Adding zero turns -0 into 0. */
    return fetestexcept(FAILED_STEPS) || !isfinite(value) ? NAN : value + 0.0;
}

struct looking {
    ppw_value_lookup *lookup;
    void *data;
    GArray *values;
};

static int look_up(void *data, const char *name)
{
    struct looking *looking = data;
    double value = looking->lookup(looking->data, name);

    return isnan(value) ? -1 : (int)g_array_append_val(looking->values, value)->len - 1;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
double ppw_formula_evaluate(const char *text, ppw_value_lookup *lookup, void *data, GError **error)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    struct looking looking = { lookup, data, values };
    g_autoptr(ppw_formula) formula =
        ppw_formula_new(text, &(struct ppw_formula_scope){ look_up, NULL, &looking }, NULL, error);

    return formula ? ppw_formula_value(formula, (const double *)values->data) : NAN;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
