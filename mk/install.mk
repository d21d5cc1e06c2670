# Installing, and the source archive and the Debian package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/stackpulse
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions

VERSION = $(shell sed -n 's/.*STACKPULSE_VERSION "\(.*\)"/\1/p' base/program.h)
RELEASE = stackpulse-$(VERSION)
# Dates the pages, the archive and the package, so that the same source gives the same bytes.
RELEASE_TIME = $(or $(SOURCE_DATE_EPOCH),$(shell \
	{ [ -e .git ] && git log -1 --format=%ct; } 2>/dev/null || date -r Makefile +%s))

PROGRAM_NAMES = $(notdir $(PROGRAMS))
PAGES = $(patsubst packaging/man/%.scd,%,$(wildcard packaging/man/*.scd))
DOCS = $(wildcard README.md docs/*.md docs/*.sql docs/internals/*.md)
page_path = "$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)"
HAVE_SCDOC = $(shell command -v scdoc)

define newline


endef

man: $(addprefix $(BUILD)/man/,$(PAGES)) ## build the manual pages

$(BUILD)/man/%: packaging/man/%.scd
	@mkdir -p $(@D)
	SOURCE_DATE_EPOCH=$(RELEASE_TIME) scdoc <$< >$@

install: install-programs install-man ## install under PREFIX (/usr/local), and DESTDIR if set

install-programs: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS) packaging/ci/stackpulse-ci
	$(foreach doc,$(DOCS),install -D -m 644 $(doc) "$(DESTDIR)$(DOCDIR)/$(doc)"$(newline))
	install -D -m 644 packaging/completions/_stackpulse \
		"$(DESTDIR)$(ZSH_COMPLETION_DIR)/_stackpulse"
	$(foreach name,$(PROGRAM_NAMES),install -D -m 644 packaging/completions/stackpulse.bash \
		"$(DESTDIR)$(BASH_COMPLETION_DIR)/$(name)"$(newline))

ifneq ($(HAVE_SCDOC),)
install-man: man
	$(foreach page,$(PAGES),install -D -m 644 $(BUILD)/man/$(page) $(call page_path,$(page))$(newline))
else
install-man:
	@echo "Leaving out the manual pages, which need scdoc." >&2
endif

uninstall: ## remove what install put there
	rm -f $(foreach name,$(PROGRAM_NAMES), \
		"$(DESTDIR)$(BINDIR)/$(name)" "$(DESTDIR)$(BASH_COMPLETION_DIR)/$(name)")
	rm -f "$(DESTDIR)$(BINDIR)/stackpulse-ci"
	rm -f $(foreach page,$(PAGES),$(call page_path,$(page)))
	rm -f $(foreach doc,$(DOCS),"$(DESTDIR)$(DOCDIR)/$(doc)")
	rm -f "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_stackpulse"
	-rmdir "$(DESTDIR)$(DOCDIR)/docs/internals" "$(DESTDIR)$(DOCDIR)/docs" \
		"$(DESTDIR)$(DOCDIR)" 2>/dev/null

# In a checkout, the files that git tracks; in an unpacked archive, all but what was built.
LIST_SOURCES = $(if $(wildcard .git),git ls-files -z, \
	find . -path './$(BUILD)' -prune -o ! -type d ! -name 'run.db*' -printf '%P\0')

dist: dist-source dist-static ## build the archives of the source and of the static programs
	cd $(BUILD) && sha256sum $(RELEASE).tar.gz $(STATIC_RELEASE).tar.gz >SHA256SUMS

# Leaves out of an archive whatever depends on who made it, and when.
TAR = tar --owner=0 --group=0 --numeric-owner --mode=go=rX --mtime=@$(RELEASE_TIME)

dist-source:
	@mkdir -p $(BUILD)
	$(LIST_SOURCES) >$(BUILD)/dist.list
	LC_ALL=C sort -z $(BUILD)/dist.list | $(TAR) -czf $(BUILD)/$(RELEASE).tar.gz --null -T - \
		--transform 's|^|$(RELEASE)/|S'

deb: dist-source ## build a Debian package, and check it with lintian
	@scripts/packages install build deb
	+packaging/build-deb $(BUILD)/$(RELEASE).tar.gz $(VERSION) $(RELEASE_TIME)

check-install: deb ## as root: try the package, the archive and a clone, each in a bare system
	@scripts/packages install root
	packaging/check-install $(BUILD)/$(RELEASE).tar.gz $(BUILD)/stackpulse_$(VERSION)-1_*.deb

check-bare: dist-source ## as root: run make demo and make check in a system that has only make
	@scripts/packages install root
	packaging/check-bare $(BUILD)/$(RELEASE).tar.gz $(or $(TARGETS),demo check)

.PHONY: man install install-programs install-man uninstall
.PHONY: dist dist-source deb check-install check-bare
