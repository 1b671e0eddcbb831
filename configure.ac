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
for flag in -fno-tree-loop-distribute-patterns -mno-outline-atomics --noinst; do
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
PKG_CHECK_MODULES([XML], [libxml-2.0])
PKG_CHECK_MODULES([CAIRO], [cairo pangocairo])

AC_ARG_ENABLE([gui], [AS_HELP_STRING([--disable-gui], [build without GTK, as for a cluster node])],
              [], [enable_gui=yes])
AS_IF([test "$enable_gui" = yes], [PKG_CHECK_MODULES([GTK], [gtk+-3.0 gtksourceview-4])])
AM_CONDITIONAL([GUI], [test "$enable_gui" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
