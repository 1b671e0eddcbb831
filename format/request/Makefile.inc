noinst_LIBRARIES += librequest.a
librequest_a_SOURCES = format/request/request.h format/request/request.c
librequest_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
REQUEST_LIBS = librequest.a $(GLIB_LIBS)
