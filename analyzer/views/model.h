/* What the model view leaves with its table, so that its chart can draw any row's law. */
#pragma once

#include "analyzer/views/laws.h"

/* One revision's. */
typedef struct ppw_model {
    GArray *sizes; /* double: those measured, and then the one to predict */
    unsigned measured;
    GArray *observations; /* `measured` of them for each entry */
} ppw_model;

/* One row's. */
struct ppw_modelled {
    const ppw_model *model;
    const struct ppw_observation *observations;
};

/* The attachment. */
struct ppw_models {
    GPtrArray *models;
    GArray *rows; /* struct ppw_modelled */
};
