check_PROGRAMS += tests/support/ppw-script
tests_support_ppw_script_SOURCES = tests/support/script.h tests/support/script.c \
	tests/support/script_words.c tests/support/script_generate.c
tests_support_ppw_script_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_support_ppw_script_LDADD = $(STORE_LIBS)

check_PROGRAMS += tests/support/list-notes
tests_support_list_notes_SOURCES = tests/support/list_notes.c
tests_support_list_notes_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_support_list_notes_LDADD = $(STORE_LIBS)

check_PROGRAMS += tests/support/list-sync
tests_support_list_sync_SOURCES = tests/support/list_sync.c
tests_support_list_sync_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_support_list_sync_LDADD = $(SYNC_LIBS) $(STORE_LIBS)
