# What is installed beside the programs: their manuals, and files for shells, builds and desktops.
bin_SCRIPTS = ppw-config ppwhelp
PROGRAM_NAMES = $(bin_PROGRAMS) $(bin_SCRIPTS) $(WRAPPER_NAMES)

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/ppw.pc packaging/ppw-record.pc packaging/ppw-probe.pc packaging/pshwpc.pc
cmakedir = $(libdir)/cmake/PPW
cmake_DATA = packaging/PPWConfig.cmake packaging/PPWConfigVersion.cmake

if GUI
desktopdir = $(datadir)/applications
desktop_DATA = packaging/ppw.desktop
icondir = $(datadir)/icons/hicolor/scalable/apps
icon_DATA = packaging/ppw.svg
mimedir = $(datadir)/mime/packages
mime_DATA = packaging/ppw.xml
endif

# Folders are filled in here and not by configure, which would leave ${prefix} in them.
FILLED_NAMES = prefix bindir libdir includedir docdir pkglibdir pkgincludedir pkgconfigdir \
	PACKAGE_NAME VERSION FEATURES
FILL_IN = $(SED) $(foreach name,$(FILLED_NAMES),-e 's|@$(name)@|$($(name))|g')
$(pkgconfig_DATA) $(cmake_DATA) packaging/ppw.desktop: %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FILL_IN) $< >$@
$(bin_SCRIPTS): %: packaging/%.sh Makefile
	$(AM_V_GEN)./config.status --config >$@.options && \
	$(FILL_IN) -e '/^.CONFIGURE_OPTIONS.$$/{r $@.options' -e 'd;}' $< >$@ && \
	chmod +x $@ && rm $@.options

# A man page is its program's --help, so it takes a program that runs on this machine.
if !CROSS_COMPILING
nodist_man1_MANS = $(MAN_PAGES)
endif
MAN_PAGES = $(PROGRAM_NAMES:%=packaging/%.1) packaging/ppwprof-monitor.1
IN_ENGLISH = LANGUAGE= LC_ALL=C.UTF-8
HELP_TO_MAN = $(AWK) -f $(srcdir)/packaging/help-to-man.awk -v name=$(basename $(@F)) \
	-v version=$(VERSION) -v others='$(filter ppw ppwcc ppwrun ppwprof,$(bin_PROGRAMS))' \
	>$@.new && mv $@.new $@
$(MAN_PAGES): packaging/help-to-man.awk
packaging/%.1: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(IN_ENGLISH) ./$* --help | $(HELP_TO_MAN)
packaging/ppwprof-monitor.1: ppwprof
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./ppwprof monitor --help | $(HELP_TO_MAN)
$(patsubst %,packaging/%.1,ppwcc $(WRAPPER_NAMES)): packaging/%.1: ppwcc
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(LN_S) -f ../ppwcc packaging/$* && \
	packaging/$* --ppw-help | $(HELP_TO_MAN) && rm packaging/$*

# The manual keeps the tree's layout, for its links' sake.
in_tree = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$1)))
MANUAL_PAGES = README.md CHANGELOG.md CONTRIBUTING.md $(call in_tree,docs/*.md)
MANUAL_EXTRAS = $(call in_tree,docs/images/* examples/*)
nobase_doc_DATA = $(MANUAL_PAGES) $(MANUAL_EXTRAS)
HTML_PAGES = $(MANUAL_PAGES:.md=.html)
if HTML_MANUAL
nobase_doc_DATA += $(HTML_PAGES)
doc_DATA = packaging/manual.css
endif
$(HTML_PAGES): %.html: %.md packaging/page.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CMARK) --extension table $< | \
	$(AWK) -f $(srcdir)/packaging/page.awk -v top=$(if $(findstring /,$@),../) >$@.new && \
	mv $@.new $@

# bash-completion loads the file that has the program's name.
completiondir = $(datadir)/bash-completion/completions
pkgdata_DATA = packaging/completion.bash
install-completions:
	$(MKDIR_P) "$(DESTDIR)$(completiondir)"
	for name in $(PROGRAM_NAMES); do $(LN_S) -f ../../$(PACKAGE)/completion.bash \
		"$(DESTDIR)$(completiondir)/$$name" || exit; done
uninstall-completions:
	for name in $(PROGRAM_NAMES); do rm -f "$(DESTDIR)$(completiondir)/$$name"; done
install-data-local: install-completions
uninstall-local: uninstall-completions
.PHONY: install-completions uninstall-completions

CLEANFILES += $(bin_SCRIPTS) $(pkgconfig_DATA) $(cmake_DATA) packaging/ppw.desktop $(MAN_PAGES) \
	$(HTML_PAGES)
EXTRA_DIST += $(call in_tree,packaging/*.in packaging/*.sh packaging/*.awk) \
	packaging/completion.bash packaging/manual.css packaging/ppw.svg packaging/ppw.xml \
	$(MANUAL_PAGES) $(MANUAL_EXTRAS)
