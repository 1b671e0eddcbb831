/* The part of muparser's C interface that formulas use. The library is loaded on first use. */
#pragma once

#include <glib.h>
#include <muParserDLL.h>

#define PPW_MUPARSER_FUNCTIONS(X) \
    X(Create) X(Release) X(DefineVar) X(SetExpr) X(Eval) X(Error) X(GetErrorCode) X(GetErrorPos)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define PPW_MUPARSER_MEMBER(name) typeof(mup##name) *name;

struct ppw_muparser {
    PPW_MUPARSER_FUNCTIONS(PPW_MUPARSER_MEMBER)
};

const struct ppw_muparser *ppw_muparser(GError **error);
