ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir) -I$(srcdir)/tests \
	$(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -Wall -Wextra -Wpedantic -Wshadow \
	-Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wpointer-arith \
	-Wno-format-nonliteral -Wno-overlength-strings -Wno-missing-field-initializers \
	$(GCC_WARNINGS)
if WERROR
AM_CFLAGS += -Werror
endif
AM_LDFLAGS = -Wl,--as-needed
# Some benchmarks call the libraries that tarn loads on first use.
LDADD = libcore.la $(LOADED_LIBS)

# Lists the sources, and declares the tests, examples, benchmarks and fuzz targets.
include sources.am

# ---- The library ----

# Compiled once, for both libraries. Programs here link it directly, so they run uninstalled.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(library_sources)
nodist_libcore_la_SOURCES = schema_files.c
libcore_la_LIBADD = $(DEPS_LIBS) -lm
LTCOMPILE = $(LIBTOOL) $(AM_V_lt) --tag=CC --tag=disable-static $(LIBTOOLFLAGS) --mode=compile \
	$(COMPILE)

lib_LTLIBRARIES = libtarn.la
libtarn_la_SOURCES =
libtarn_la_LIBADD = libcore.la
libtarn_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined \
	-Wl,--version-script=$(srcdir)/abi/libtarn.sym
EXTRA_libtarn_la_DEPENDENCIES = abi/libtarn.sym

pkginclude_HEADERS = $(public_headers)
pkgincludesysdir = $(pkgincludedir)/sys
pkgincludesys_HEADERS = $(public_sys_headers)
pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = tarn.pc

schema_files.c: $(schema_scripts) tools/embed-schema
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) tools/embed-schema $(schema_scripts)) >$@.tmp && mv $@.tmp $@

# ---- The command ----

bin_PROGRAMS = tarn
tarn_SOURCES = $(command_sources)
tarn_LDADD = libserve.a libcore.la $(SERVE_LIBS)

noinst_LIBRARIES = libserve.a
libserve_a_SOURCES = $(server_sources)
libserve_a_CPPFLAGS = $(AM_CPPFLAGS) $(SERVE_CFLAGS)

systemdunitdir = $(prefix)/lib/systemd/system
nodist_systemdunit_DATA = tarn.service

tarn.service: tarn.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|' $(srcdir)/tarn.service.in >$@.tmp && mv $@.tmp $@

if CAN_RUN
nodist_man1_MANS = tarn.1
bashcompletiondir = $(datadir)/bash-completion/completions
nodist_bashcompletion_DATA = completion/tarn
zshcompletiondir = $(datadir)/zsh/site-functions
nodist_zshcompletion_DATA = completion/_tarn
endif

tarn.1: tarn$(EXEEXT)
	$(AM_V_GEN)./tarn manual >$@.tmp && mv $@.tmp $@
completion/tarn: tarn$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./tarn completion bash >$@.tmp && mv $@.tmp $@
completion/_tarn: tarn$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./tarn completion zsh >$@.tmp && mv $@.tmp $@

# ---- The DuckDB extension: make tarn.duckdb_extension DUCKDB_INCLUDE=FOLDER ----

# It holds the whole library, and exports only its entry point.
EXTRA_LTLIBRARIES = duckdb_extension.la
duckdb_extension_la_SOURCES = $(duckdb_sources)
duckdb_extension_la_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -isystem $(DUCKDB_INCLUDE) \
	$(DEPS_CFLAGS)
duckdb_extension_la_LIBADD = libcore.la
duckdb_extension_la_LDFLAGS = $(AM_LDFLAGS) -module -shared -avoid-version -rpath $(pkglibdir) \
	-export-symbols-regex '^tarn_init_c_api_v2$$' -Wl,-z,defs
DUCKDB_INCLUDE = /usr/local/include
DUCKDB_VERSION = $$(sed -n 's/^duckdb==//p' $(srcdir)/tools/requirements/test.txt)

tarn.duckdb_extension: duckdb_extension.la engines/duckdb/stamp tools/requirements/test.txt
	$(AM_V_GEN)cp .libs/duckdb_extension.so $@.tmp && \
		$(SHELL) $(srcdir)/engines/duckdb/stamp $@.tmp $(DUCKDB_VERSION) $(VERSION) && mv $@.tmp $@

# ---- Tests, and what is built only on request ----

if HAVE_CMOCKA
check_LIBRARIES = libsupport.a
check_PROGRAMS = $(test_programs)
TESTS = $(test_programs)
endif
libsupport_a_SOURCES = $(support_sources)
test_ldadd = libsupport.a libcore.la $(CMOCKA_LIBS)
# Lets tests fail any allocation: see tests/support/faults.h.
test_ldflags = $(AM_LDFLAGS) \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup
fuzz_ldflags = $(AM_LDFLAGS) -fsanitize=fuzzer
fuzz_request_LDADD = $(tarn_LDADD)
AM_TESTS_ENVIRONMENT = TARN_SOURCE='$(abs_srcdir)'; export TARN_SOURCE;

EXTRA_PROGRAMS = $(example_programs) $(bench_programs) $(fuzz_programs)
examples: $(example_programs)
benchmarks: $(bench_programs)
fuzzers: $(fuzz_programs)
test-programs: $(check_PROGRAMS)
.PHONY: examples benchmarks fuzzers test-programs

EXTRA_DIST = $(schema_scripts) .clang-format .clang-tidy LICENSE MANIFEST.in abi bench dev devkit docs examples \
	engines/duckdb/stamp engines/spark pyproject.toml python setup.py tarn.service.in tests tools
CLEANFILES = schema_files.c tarn.1 tarn.service completion/tarn completion/_tarn $(EXTRA_PROGRAMS) \
	$(EXTRA_LTLIBRARIES) tarn.duckdb_extension

# Whole folders are shipped, so drop what building or testing in the source tree leaves in them.
dist-hook:
	find $(distdir) \( -name __pycache__ -o -name '*.egg-info' -o -name .deps -o -name .dirstamp \
		-o -name '*.o' \) -prune -exec rm -rf {} +
