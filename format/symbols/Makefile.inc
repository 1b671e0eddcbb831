noinst_LIBRARIES += libsymbols.a
libsymbols_a_SOURCES = format/symbols/symbols.h format/symbols/symbols.c \
	format/symbols/debug_info.h format/symbols/debug_info.c \
	format/symbols/elf_file.h format/symbols/elf_file.c \
	format/symbols/names.h format/symbols/names.c format/symbols/plt.h format/symbols/plt.c \
	format/symbols/snapshot.h format/symbols/snapshot.c format/symbols/snapshot_layout.h \
	format/symbols/snapshot_idents.h format/symbols/snapshot_idents.c \
	format/symbols/spans.h format/symbols/symbol_table.h format/symbols/symbol_table.c
libsymbols_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(DW_CFLAGS) $(DEFLATE_CFLAGS)
SYMBOLS_LIBS = libsymbols.a -liberty $(DW_LIBS) $(DEFLATE_LIBS) $(GLIB_LIBS)

check_PROGRAMS += tests/support/name-addresses
tests_support_name_addresses_SOURCES = tests/support/name_addresses.c
tests_support_name_addresses_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_support_name_addresses_LDADD = $(SYMBOLS_LIBS)
