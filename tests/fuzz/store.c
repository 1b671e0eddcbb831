/* The target for a .ppw file. An input is a list of edits to a real one, after which every checksum
 * matches, so that the damage gets past them. */
#include "tests/fuzz/fuzz.h"

#include "format/store/pages.h"
#include "format/store/schema.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

enum edit {
    SET_NUMBER,
    ADD_NUMBER,
    SET_TEXT,
    SET_BYTES,
    SET_NULL,
    DELETE_ROW,
    EDITS
};

static void edit_row(sqlite3 *db, struct fuzz_input *input)
{
    enum edit edit = fuzz_byte(input) % EDITS;
    const struct ppw_schema_table *table = &ppw_schema[fuzz_byte(input) % PPW_STORE_TABLES];
    unsigned fields = 0, field = fuzz_byte(input), row = fuzz_byte(input);
    g_autoptr(GString) sql = g_string_new(NULL);
    struct fuzz_input piece = edit == SET_TEXT || edit == SET_BYTES ? fuzz_piece(input) : *input;
    sqlite3_stmt *statement;

    while (table->fields[fields].name)
        fields++;
    field %= fields + 1;

    const char *column = field < fields ? table->fields[field].name : table->key;
    g_autofree char *key = g_strjoin(", ", table->key, table->more_key, NULL);

    if (edit == DELETE_ROW)
        g_string_printf(sql, "DELETE FROM %s", table->name);
    else
        g_string_printf(sql, "UPDATE %s SET %s = %s%s?1", table->name, column,
                        edit == ADD_NUMBER ? column : "", edit == ADD_NUMBER ? " - " : "");
    if (row != UINT8_MAX)
        g_string_append_printf(
            sql,
            " WHERE (%s) IN (SELECT %s FROM %s LIMIT 1 OFFSET %u %% (SELECT count(*) FROM %s))",
            key, key, table->name, row, table->name);
    if (sqlite3_prepare_v2(db, sql->str, -1, &statement, NULL) != SQLITE_OK) {
        g_assert(table->may_be_absent);
        return;
    }
    if (edit <= ADD_NUMBER)
        sqlite3_bind_int64(statement, 1, fuzz_number(input));
    else if (edit == SET_TEXT)
        sqlite3_bind_text(statement, 1, (const char *)piece.at, (int)piece.left, SQLITE_STATIC);
    else if (edit == SET_BYTES)
        sqlite3_bind_blob(statement, 1, piece.at, (int)piece.left, SQLITE_STATIC);
    sqlite3_step(statement);
    sqlite3_finalize(statement);
}

/* A page's header lies at its start, and its rows at its end. */
static void edit_page(int fd, struct fuzz_input *input)
{
    size_t checked = PPW_PAGE_BYTES - PPW_PAGE_CHECKSUM_BYTES;
    off_t number = fuzz_byte(input) % (lseek(fd, 0, SEEK_END) / PPW_PAGE_BYTES);
    size_t place = (checked + (int8_t)fuzz_byte(input)) % checked;
    uint8_t page[PPW_PAGE_BYTES];

    g_assert(pread(fd, page, sizeof page, number * PPW_PAGE_BYTES) == sizeof page);
    page[place] = fuzz_byte(input);

    uint32_t checksum = GUINT32_TO_LE(libdeflate_crc32(number + 1, page, checked));

    memcpy(page + checked, &checksum, sizeof checksum);
    g_assert(pwrite(fd, page, sizeof page, number * PPW_PAGE_BYTES) == sizeof page);
}

void fuzz_store(struct fuzz_input input)
{
    g_autoptr(GPtrArray) bases = fuzz_list_bases("runs");
    uint32_t choice = fuzz_choice(&input);
    g_autoptr(GMappedFile) base =
        g_mapped_file_new(bases->pdata[fuzz_byte(&input) % bases->len], false, NULL);
    struct fuzz_input page_edits = fuzz_piece(&input);
    int fd = open(
        fuzz_write("run.ppw", g_mapped_file_get_contents(base), g_mapped_file_get_length(base)),
        O_RDWR | O_CLOEXEC);
    sqlite3 *db = ppw_pages_create(fd, "run.ppw", NULL);

    while (input.left)
        edit_row(db, &input);
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(db);
    while (page_edits.left)
        edit_page(fd, &page_edits);
    close(fd);

    g_autoptr(ppw_reader) reader = ppw_reader_open("run.ppw", NULL);

    if (reader)
        fuzz_use_run(reader, choice);
}
