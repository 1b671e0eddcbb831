/* Finds a table's rows again in a later table of the same run, where they have other numbers. */
#pragma once

#include "analyzer/gui/table_model.h"

/* The row of `later` that stands for the same as `row` of `earlier`, or PPW_NO_ROW. */
uint32_t ppw_table_place_find(PpwTableModel *earlier, uint32_t row, PpwTableModel *later);
bool ppw_table_place_same_columns(PpwTableModel *earlier, PpwTableModel *later);
