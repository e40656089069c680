AC_INIT([Spoor], [0.1.0], [], [spoor])
m4_syscmd([build-aux/list-sources])
AC_CONFIG_AUX_DIR([build-aux/automake])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_PROG_CC
AC_MSG_CHECKING([whether $CC is GCC 16 or later])
AC_COMPILE_IFELSE(
    [AC_LANG_SOURCE([[
#if __GNUC__ < 16 && __clang_major__ < 22 /* Clang builds the fuzzers and the ThreadSanitizer tests. */
#error
#endif
]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     source_directory=$(realpath "$srcdir")
     AC_MSG_ERROR([Spoor is written in C23 and needs GCC 16 or later, but $CC is version $($CC -dumpversion).
If your distribution has it, install it and run: ./configure CC=gcc-16
Otherwise install micromamba, then fetch conda-forge's build of it with:
    $srcdir/build-aux/install-toolchain gcc
    $srcdir/configure CC=$source_directory/.toolchain/bin/gcc])])
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_PROG([has_python], [python3], [yes])
AS_IF([test -z "$has_python"], [AC_MSG_ERROR([python3 is missing; it generates the man pages])])

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.74 jansson sqlite3 >= 3.38 libuv libcurl >= 7.87 libmicrohttpd
                           libxml-2.0 libpsl libxxhash zlib uchardet icu-uc libpcre2-8 libsystemd libarchive
                           yaml-0.1 libcares >= 1.16])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([make check needs cmocka])])
AC_SEARCH_LIBS([exp], [m])
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing])])
AC_SEARCH_LIBS([lbfgs], [lbfgs], [], [AC_MSG_ERROR([liblbfgs is missing])])
AC_SEARCH_LIBS([_ZN4CLD212LanguageCodeENS_8LanguageE], [cld2], [], [AC_MSG_ERROR([libcld2 is missing])])
AC_SEARCH_LIBS([sb_stemmer_new], [stemmer], [], [AC_MSG_ERROR([libstemmer is missing])])

AC_ARG_WITH([nats], [AS_HELP_STRING([--without-nats], [build without remote workers])])
AS_IF([test "$with_nats" != no],
      [PKG_CHECK_MODULES([NATS], [libnats], [AC_DEFINE([HAVE_NATS])],
                         [AS_IF([test "$with_nats" = yes], [AC_MSG_ERROR([libnats is missing])])])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
