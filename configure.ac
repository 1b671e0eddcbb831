AC_INIT([Parallel Performance Wizard], [4.0], [], [ppw])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AS_CASE([$host], [x86_64-*linux*], [ppw_arch=x86_64], [aarch64-*linux*], [ppw_arch=aarch64],
        [AC_MSG_ERROR([PPW runs on Linux, on x86-64 or AArch64])])
AM_CONDITIONAL([X86_64], [test "$ppw_arch" = x86_64])

dnl Flags for the code that runs inside the user's process, where the compiler has them.
dnl A program loses its branch protection if it is linked with code that has none. Return addresses
dnl stay unsigned, since libgcc cannot always unwind through signed ones from a signal handler.
for flag in -fno-tree-loop-distribute-patterns -mno-outline-atomics -mbranch-protection=bti --noinst; do
    AC_MSG_CHECKING([whether $CC accepts $flag])
    ppw_saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror $flag"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM()],
                      [AC_MSG_RESULT([yes]); GUEST_COMPILER_CFLAGS="$GUEST_COMPILER_CFLAGS $flag"],
                      [AC_MSG_RESULT([no])])
    CFLAGS=$ppw_saved_CFLAGS
done
AS_IF([test "$ppw_arch" = x86_64],
      [GUEST_COMPILER_CFLAGS="$GUEST_COMPILER_CFLAGS -mgeneral-regs-only"])
AC_SUBST([GUEST_COMPILER_CFLAGS])
AC_CHECK_TOOL([OBJCOPY], [objcopy])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68 gio-2.0 gio-unix-2.0])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.32])
PKG_CHECK_MODULES([DEFLATE], [libdeflate])
PKG_CHECK_MODULES([DW], [libdw libelf])
AC_CHECK_LIB([iberty], [cplus_demangle], [:], [AC_MSG_ERROR([libiberty is missing])])
PKG_CHECK_MODULES([GIT2], [libgit2])
PKG_CHECK_MODULES([EXPAT], [expat])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([MUPARSER], [muparser >= 2.3])
PKG_CHECK_MODULES([YAJL], [yajl >= 2.1])
PKG_CHECK_MODULES([XML], [libxml-2.0])
PKG_CHECK_MODULES([CAIRO], [cairo pangocairo])
PKG_CHECK_MODULES([RSVG], [librsvg-2.0 >= 2.52 cairo-pdf])

AC_ARG_WITH([otf2], [AS_HELP_STRING([--without-otf2], [neither read nor write OTF2])])
ppw_otf2=0
AS_IF([test "$with_otf2" != no], [PKG_CHECK_MODULES([OTF2], [otf2 >= 3.0], [ppw_otf2=1], [
    AS_IF([test "$with_otf2" = yes], [AC_MSG_ERROR([libotf2 3.0 or later is missing])])
    AC_MSG_NOTICE([without libotf2 3.0 or later, PPW will neither read nor write OTF2])])])
AC_DEFINE_UNQUOTED([HAVE_OTF2], [$ppw_otf2], [Whether ppw-otf2 is built.])
AM_CONDITIONAL([OTF2], [test $ppw_otf2 = 1])

dnl Both only resolve counters' names. PAPI's answers are libpfm4's names.
AC_CHECK_HEADER([perfmon/pfmlib_perf_event.h], [AC_CHECK_LIB([pfm], [pfm_initialize], [
    AC_DEFINE([HAVE_LIBPFM], [1], [Native events have names.])
    AC_SUBST([PFM_LIBS], [-lpfm])
    AC_CHECK_HEADER([papi.h], [AC_CHECK_LIB([papi], [PAPI_library_init], [
        AC_DEFINE([HAVE_LIBPAPI], [1], [PAPI defines its presets.])
        AC_SUBST([PAPI_LIBS], [-lpapi])])])])])

PKG_CHECK_MODULES([BABELTRACE], [babeltrace2], [have_babeltrace=yes],
    [AC_MSG_WARN([without libbabeltrace2, LTTng's traces cannot be read])])
AM_CONDITIONAL([HAVE_BABELTRACE], [test "$have_babeltrace" = yes])

dnl PPW_CHECK_MPI(NAME, name, MACRO): the flags and soname of the MPI whose header defines MACRO.
AC_DEFUN([PPW_CHECK_MPI], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=MPICC], [record MPI programs of this $2])])
    AC_MSG_CHECKING([for $2])
    AS_CASE([$with_$2], [no], [ppw_compilers=], [yes | ""], [ppw_compilers="mpicc.$2 mpicc"],
            [ppw_compilers=$with_$2])
    AC_LANG_CONFTEST([AC_LANG_PROGRAM([#include <mpi.h>], [return PMPI_Init(0, 0) + $3;])])
    ppw_soname=
    for ppw_mpicc in $ppw_compilers; do
        $ppw_mpicc conftest.c -o conftest >&AS_MESSAGE_LOG_FD 2>&1 || continue
        ppw_soname=$($OBJDUMP -p conftest | $AWK '/NEEDED.*mpi/ { print $NF; exit }')
        for ppw_word in $($ppw_mpicc -show); do
            AS_CASE([$ppw_word], [-I*], [$1_CFLAGS="$$1_CFLAGS -isystem ${ppw_word@%:@-I}"],
                    [-L* | -l* | -Wl,*], [$1_LIBS="$$1_LIBS $ppw_word"])
        done
        break
    done
    rm -f conftest conftest.c
    AC_MSG_RESULT([${ppw_soname:-no}])
    AS_IF([test -z "$ppw_soname" && test "${with_$2:-no}" != no],
          [AC_MSG_ERROR([$ppw_compilers cannot link a program against a shared $2])])
    AC_DEFINE_UNQUOTED([PPW_$1_SONAME], ["$ppw_soname"], [The library that the $2 shim is for.])
    AC_SUBST([$1_CFLAGS])
    AC_SUBST([$1_LIBS])
    AM_CONDITIONAL([$1], [test -n "$ppw_soname"])
])
dnl A shim's hot path crosses several files.
AC_MSG_CHECKING([whether $CC links with -flto])
ppw_saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -flto"
AC_LINK_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes]); AC_SUBST([LTO_CFLAGS], [-flto])],
               [AC_MSG_RESULT([no])])
CFLAGS=$ppw_saved_CFLAGS
PPW_CHECK_MPI([OPENMPI], [openmpi], [OPEN_MPI])
PPW_CHECK_MPI([MPICH], [mpich], [MPICH_NUMVERSION])

AC_ARG_ENABLE([gui], [AS_HELP_STRING([--disable-gui], [build without GTK, as for a cluster node])],
              [], [enable_gui=yes])
AS_IF([test "$enable_gui" = yes], [PKG_CHECK_MODULES([GTK], [gtk+-3.0 gtksourceview-4], [],
    [AC_MSG_ERROR([GTK 3 or GtkSourceView 4 is missing; --disable-gui builds without them])])])
AM_CONDITIONAL([GUI], [test "$enable_gui" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CHECK_PROG([CMARK], [cmark-gfm], [cmark-gfm])
AM_CONDITIONAL([HTML_MANUAL], [test -n "$CMARK"])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

dnl PPW_FEATURE(NAME, CONDITION): an optional part, for ppw-config and the closing summary.
AC_DEFUN([PPW_FEATURE],
         [AS_IF([test $2], [FEATURES="${FEATURES:+$FEATURES }$1"], [ppw_left_out="$ppw_left_out $1"])])
FEATURES= ppw_left_out=
PPW_FEATURE([gui], ["$enable_gui" = yes])
PPW_FEATURE([openmpi], [-z "$OPENMPI_TRUE"])
PPW_FEATURE([mpich], [-z "$MPICH_TRUE"])
PPW_FEATURE([otf2], [$ppw_otf2 = 1])
PPW_FEATURE([ctf], ["$have_babeltrace" = yes])
PPW_FEATURE([libpfm], [-n "$PFM_LIBS"])
PPW_FEATURE([papi], [-n "$PAPI_LIBS"])
PPW_FEATURE([html-manual], [-n "$CMARK"])
AC_SUBST([FEATURES])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([optional parts built: ${FEATURES:-none}])
AC_MSG_NOTICE([optional parts left out:${ppw_left_out:- none}])
