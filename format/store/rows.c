/* Converts between records and rows, holding every value to its range in both directions. */
#include "format/store/rows.h"

/* Arrays are stored as they lie in memory. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static bool in_range(const struct ppw_field *field, int64_t value)
{
    return value >= field->min && value <= field->max;
}

static bool real_in_range(const struct ppw_field *field, double value)
{
    return value >= (double)field->min && value <= (double)field->max;
}

static bool bind_integer(sqlite3_stmt *statement, int index, const struct ppw_field *field,
                         int64_t value, int64_t absent)
{
    if (field->optional && value == absent)
        return sqlite3_bind_null(statement, index) == SQLITE_OK;
    return in_range(field, value) && sqlite3_bind_int64(statement, index, value) == SQLITE_OK;
}

static bool bind_field(sqlite3_stmt *statement, int index, const struct ppw_field *field,
                       const char *record)
{
    const void *member = record + field->offset;

    switch (field->type) {
    case PPW_FIELD_BOOL:
        return bind_integer(statement, index, field, *(const bool *)member, PPW_UNKNOWN);
    case PPW_FIELD_32:
        return bind_integer(statement, index, field, *(const uint32_t *)member, PPW_NO_ID);
    case PPW_FIELD_64:
        return bind_integer(statement, index, field, *(const int64_t *)member, PPW_UNKNOWN);
    case PPW_FIELD_REAL:
        return real_in_range(field, *(const double *)member) &&
               sqlite3_bind_double(statement, index, *(const double *)member) == SQLITE_OK;
    case PPW_FIELD_TEXT: {
        const char *text = *(const char *const *)member;

        return sqlite3_bind_text(statement, index, text || field->optional ? text : "", -1,
                                 SQLITE_STATIC) == SQLITE_OK;
    }
    case PPW_FIELD_ARRAY: {
        uint64_t size =
            G_STRUCT_MEMBER(uint32_t, record, field->count_offset) * field->element_size;

        return sqlite3_bind_blob64(statement, index, size ? *(const void *const *)member : "", size,
                                   SQLITE_STATIC) == SQLITE_OK;
    }
    }
    g_assert_not_reached();
}

const struct ppw_field *ppw_row_bind(sqlite3_stmt *statement, enum ppw_store_table table,
                                     const void *record)
{
    int index = 2;

    for (const struct ppw_field *field = ppw_schema[table].fields; field->name; field++)
        if (!bind_field(statement, index++, field, record))
            return field;
    return NULL;
}

static bool take_integer(sqlite3_value *value, const struct ppw_field *field, void *member)
{
    int type = sqlite3_value_type(value);
    int64_t number = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : PPW_UNKNOWN;

    if (field->type == PPW_FIELD_BOOL)
        *(bool *)member = number;
    else if (field->type == PPW_FIELD_32)
        *(uint32_t *)member = (uint32_t)number;
    else
        *(int64_t *)member = number;
    return type == SQLITE_INTEGER ? in_range(field, number)
                                  : type == SQLITE_NULL && field->optional;
}

static bool take_bytes(sqlite3_value *value, const struct ppw_field *field, char *record,
                       GPtrArray *owned, int64_t *budget)
{
    bool is_text = field->type == PPW_FIELD_TEXT;
    int type = sqlite3_value_type(value);
    const void *bytes;
    size_t size;
    char *copy;

    if (type != (is_text ? SQLITE_TEXT : SQLITE_BLOB))
        return type == SQLITE_NULL && field->optional;
    bytes = is_text ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    size = sqlite3_value_bytes(value);
    copy = g_malloc(size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    g_ptr_array_add(owned, copy);
    *budget -= (int64_t)size;
    G_STRUCT_MEMBER(void *, record, field->offset) = copy;
    if (is_text)
        return strlen(copy) == size;
    G_STRUCT_MEMBER(uint32_t, record, field->count_offset) = size / field->element_size;
    return size % field->element_size == 0;
}

const struct ppw_field *ppw_row_take(sqlite3_value **values, enum ppw_store_table table,
                                     uint32_t fields, void *record, GPtrArray *owned,
                                     int64_t *budget)
{
    for (const struct ppw_field *field = ppw_schema[table].fields; field->name;
         field++, fields >>= 1) {
        if (!(fields & 1))
            continue;

        sqlite3_value *value = *values++;
        void *member = (char *)record + field->offset;
        bool valid;

        if (field->type == PPW_FIELD_TEXT || field->type == PPW_FIELD_ARRAY) {
            valid = take_bytes(value, field, record, owned, budget);
        } else if (field->type == PPW_FIELD_REAL) {
            valid = sqlite3_value_type(value) == SQLITE_FLOAT &&
                    real_in_range(field, *(double *)member = sqlite3_value_double(value));
        } else {
            valid = take_integer(value, field, member);
        }
        if (!valid)
            return field;
    }
    return NULL;
}

const struct ppw_field *ppw_rows_check_ids(enum ppw_store_table table, const GArray *rows,
                                           GArray *const *loaded)
{
    const struct ppw_schema_table *shape = &ppw_schema[table];

    for (const struct ppw_field *field = shape->fields; field->name; field++) {
        for (size_t i = 0; field->target && i < rows->len; i++) {
            uint32_t id =
                G_STRUCT_MEMBER(uint32_t, rows->data + i * shape->record_size, field->offset);

            if (id != PPW_NO_ID && id >= loaded[field->target - ppw_schema]->len)
                return field;
        }
    }
    return NULL;
}
