include $(srcdir)/sources.am

AM_CPPFLAGS = -D_GNU_SOURCE -DG_DISABLE_CAST_CHECKS -DPCRE2_CODE_UNIT_WIDTH=8 -I$(srcdir)/src \
	$(patsubst -I%,-isystem %,$(DEPS_CFLAGS) $(NATS_CFLAGS))
AM_CFLAGS = -std=gnu23 -pthread -fno-math-errno -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-unused-parameter -Wno-missing-field-initializers $(WERROR)
AM_DEFAULT_SOURCE_EXT = .c
ARFLAGS = cr
PRODUCT_LIBS = libspoor.a $(DEPS_LIBS) $(NATS_LIBS)

noinst_LIBRARIES = libspoor.a
nodist_libspoor_a_SOURCES = embedded_sources.c embedded_web.c html_entities.c

bin_PROGRAMS = spoord spoor
spoord_SOURCES = src/daemon/main.c
spoord_LDADD = $(PRODUCT_LIBS)
spoor_LDADD = $(PRODUCT_LIBS)

# Only in its depend mode does ccache notice that a file named by #embed has changed.
export CCACHE_DEPEND = 1

# The source definitions and the dashboard are compiled in, so the programs need no data files.
embedded_sources.c: $(SOURCE_DEFINITIONS) $(srcdir)/sources.am
	$(AM_V_GEN)$(srcdir)/build-aux/embed embedded_sources $(addprefix $(srcdir)/,$(SOURCE_DEFINITIONS)) >$@
WEB_BUNDLE = $(wildcard $(srcdir)/web/dist/*)
embedded_web.c: $(WEB_BUNDLE)
	$(AM_V_GEN)$(srcdir)/build-aux/embed embedded_web $(WEB_BUNDLE) >$@
html_entities.c: build-aux/list-entities.py
	$(AM_V_GEN)python3 $(srcdir)/build-aux/list-entities.py >$@

nodist_man_MANS = spoor.1 spoord.8
spoor.1: man/spoor.1.in spoor
spoord.8: man/spoord.8.in spoord
$(nodist_man_MANS): build-aux/fill-manual
	$(AM_V_GEN)$(srcdir)/build-aux/fill-manual $(srcdir)/man/$@.in ./$(basename $@) $(VERSION) >$@

unitdir = $(prefix)/lib/systemd/system
dist_unit_DATA = systemd/spoord.socket
nodist_unit_DATA = spoord.service spoord-worker.service
$(nodist_unit_DATA): %: systemd/%.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|; s|@sysconfdir[@]|$(sysconfdir)|' $< >$@

doc_DATA = $(wildcard $(srcdir)/*.md)
nobase_doc_DATA = $(filter docs/%.md docs/examples/% docs/figures/% docs/images/%,$(OTHER_FILES))

completiondir = $(DESTDIR)$(datadir)/bash-completion/completions
configuration = $(DESTDIR)$(sysconfdir)/spoor/spoord.conf
# An edited configuration file is neither replaced nor removed.
install-data-local:
	$(MKDIR_P) '$(completiondir)' '$(DESTDIR)$(sysconfdir)/spoor'
	$(INSTALL_DATA) $(srcdir)/etc/completion.bash '$(completiondir)/spoor'
	ln -sf spoor '$(completiondir)/spoord'
	test -e '$(configuration)' || $(INSTALL_DATA) $(srcdir)/etc/spoord.conf '$(configuration)'
uninstall-local:
	rm -f '$(completiondir)/spoor' '$(completiondir)/spoord'
	! cmp -s $(srcdir)/etc/spoord.conf '$(configuration)' || rm '$(configuration)'

CLEANFILES = $(nodist_libspoor_a_SOURCES) $(nodist_man_MANS) $(nodist_unit_DATA) $(FUZZ_TARGETS)
.DELETE_ON_ERROR:

check_LIBRARIES = tests/unit/libsupport.a
tests_unit_libsupport_a_SOURCES = $(UNIT_SUPPORT)
LDADD = tests/unit/libsupport.a $(PRODUCT_LIBS) $(CMOCKA_LIBS)
TESTS = $(check_PROGRAMS)
AM_TESTS_ENVIRONMENT = export SPOOR_TREE='$(abs_srcdir)' SPOOR_DATA="$${SPOOR_DATA:-$(abs_srcdir)/../shared}";

EXTRA_DIST = $(OTHER_FILES) web/dist man systemd debian Containerfile .dockerignore \
	bootstrap $(BUILD_TOOLS) CHANGELOG.md LICENSE README.md \
	.clang-format .clang-tidy .python-version pytest.ini ruff.toml

installcheck-local:
	PATH='$(bindir)':$$PATH $(srcdir)/tests/installed.sh

print-compile-flags:
	@echo $(filter -DHAVE_%,$(DEFS)) -DPACKAGE_VERSION=__VERSION__ -I$(abs_srcdir)/src $(AM_CPPFLAGS) -std=gnu23
.PHONY: print-compile-flags

# Without libFuzzer (see build-aux/fuzz), each fuzz target replays its corpus, which holds all past findings.
FUZZ_TARGETS = $(patsubst $(srcdir)/%.c,%,$(wildcard $(srcdir)/tests/fuzz/*.c))
FUZZ_DRIVER = $(srcdir)/tests/fuzz/driver/replay.c
$(FUZZ_TARGETS): %: $(srcdir)/%.c libspoor.a
	$(AM_V_CCLD)$(MKDIR_P) tests/fuzz && $(COMPILE) $(LDFLAGS) -o $@ $< $(FUZZ_DRIVER) $(PRODUCT_LIBS) $(LIBS)
check-local: $(FUZZ_TARGETS)
	@for target in $(notdir $^); do \
		find $(srcdir)/tests/fuzz/corpus -path "*/corpus/$$target/*" -type f -exec tests/fuzz/$$target {} + || exit; \
		echo "PASS: tests/fuzz/$$target"; \
	done
