/* Spells out each type of field, much as babeltrace2 does. */
#include "format/foreign/ctf_fields.h"

#include <inttypes.h>
#include <stdbool.h>

static void append_field(GString *text, const bt_field *field, size_t limit);

static bool is_a(const bt_field *field, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static void append_label(GString *text, const bt_field *field)
{
    bt_field_class_enumeration_mapping_label_array labels;
    uint64_t count = 0;

    if (is_a(field, BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION))
        bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count);
    else if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION))
        bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count);
    if (count)
        g_string_append_printf(text, " (%s)", *labels);
}

static void append_integer(GString *text, const bt_field *field)
{
    bool is_signed = is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
    uint64_t bits = is_signed ? (uint64_t)bt_field_integer_signed_get_value(field)
                              : bt_field_integer_unsigned_get_value(field);
    char digits[24];

    if (bt_field_class_integer_get_preferred_display_base(bt_field_borrow_class_const(field)) ==
        BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL)
        g_snprintf(digits, sizeof digits, "0x%" PRIx64, bits);
    else
        g_snprintf(digits, sizeof digits, is_signed ? "%" PRId64 : "%" PRIu64, bits);
    append_label(g_string_append(text, digits), field);
}

static void append_members(GString *text, const bt_field *structure, const char *const *omitted,
                           size_t limit, size_t start)
{
    const bt_field_class *class = bt_field_borrow_class_const(structure);

    for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class) && text->len <= limit;
         i++) {
        const char *name = bt_field_class_structure_member_get_name(
            bt_field_class_structure_borrow_member_by_index_const(class, i));

        /* LTTng puts a sequence's length before it. */
        if ((omitted && g_strv_contains(omitted, name)) ||
            (*name == '_' && g_str_has_suffix(name, "_length")))
            continue;
        g_string_append(text, text->len > start ? ", " : "");
        g_string_append(g_string_append(text, name), " = ");
        append_field(text, bt_field_structure_borrow_member_field_by_index_const(structure, i),
                     limit);
    }
}

static void append_elements(GString *text, const bt_field *array, size_t limit)
{
    g_string_append_c(text, '[');
    for (uint64_t i = 0; i < bt_field_array_get_length(array) && text->len <= limit; i++)
        append_field(g_string_append(text, i ? ", " : ""),
                     bt_field_array_borrow_element_field_by_index_const(array, i), limit);
    g_string_append_c(text, ']');
}

static void append_real(GString *text, const bt_field *field)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    bool is_single = is_a(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL);

    g_string_append(text,
                    g_ascii_formatd(digits, sizeof digits, is_single ? "%.7g" : "%.15g",
                                    is_single ? bt_field_real_single_precision_get_value(field)
                                              : bt_field_real_double_precision_get_value(field)));
}

static void append_field(GString *text, const bt_field *field, size_t limit)
{
    if (is_a(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
        append_integer(text, field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRING)) {
        const char *value = bt_field_string_get_value(field);

        g_string_append_len(g_string_append_c(text, '"'), value, (gssize)strnlen(value, limit));
        g_string_append_c(text, '"');
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_REAL)) {
        append_real(text, field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_ARRAY)) {
        append_elements(text, field, limit);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
        g_string_append_c(text, '{');
        append_members(text, field, NULL, limit, text->len);
        g_string_append_c(text, '}');
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_VARIANT)) {
        append_field(text, bt_field_variant_borrow_selected_option_field_const(field), limit);
    } else {
        g_string_append_c(text, '?'); /* CTF 1.8 has no other type */
    }
}

void ppw_ctf_append_fields(GString *text, const bt_field *structure, const char *const *omitted,
                           size_t limit)
{
    if (structure)
        append_members(text, structure, omitted, limit, 0);
}
