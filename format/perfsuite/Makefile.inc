# Code inside the user's process compiles these files itself.
PERFSUITE_FILES = format/perfsuite/xml.h format/perfsuite/xml.c format/perfsuite/xml_parse.c \
	format/perfsuite/event_list.h format/perfsuite/event_list.c
noinst_LIBRARIES += libpsformat.a
libpsformat_a_SOURCES = $(PERFSUITE_FILES) format/perfsuite/text.h format/perfsuite/text.c
libpsformat_a_CFLAGS = $(AM_CFLAGS) $(EXPAT_CFLAGS)
PERFSUITE_LIBS = libpsformat.a $(EXPAT_LIBS)
