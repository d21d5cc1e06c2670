# Programs that need no shared library, linked from the same objects as the others.

STATIC = $(BUILD)/static
STATIC_PROGRAMS = $(addprefix $(STATIC)/stackpulse-,run tree analyze stuck)
STATIC_RELEASE = $(RELEASE)-linux-$(shell uname -m)
# yajl gives its archive another name, and libdw's archive needs libbz2.
static_libraries = $(subst -lyajl,-lyajl_s,$(libraries_$(1)) $(COMMON_LIBS)) -lbz2

static: $(STATIC_PROGRAMS) ## build programs that need no shared library, into build/static

$(STATIC_PROGRAMS): $(STATIC)/stackpulse-%: $$(inputs_$$*) $(BUILD)/packaging/no_dlopen.o
	@mkdir -p $(@D)
	$(LINK) -static -s -o $@ -Wl,--wrap=dlopen,--wrap=dlerror,-Map=$(BUILD)/static-$*.map \
		$^ -Wl,--start-group $(call static_libraries,$*) -Wl,--end-group

dist-static: static
	rm -rf $(BUILD)/$(STATIC_RELEASE)
	install -D -t $(BUILD)/$(STATIC_RELEASE) $(STATIC_PROGRAMS) packaging/ci/stackpulse-ci
	install -m 644 -t $(BUILD)/$(STATIC_RELEASE) LICENSE packaging/ci/gitlab.yml
	packaging/gather-licences $(BUILD)/$(STATIC_RELEASE)/licences $(BUILD)/static-*.map
	cd $(BUILD)/$(STATIC_RELEASE) && sha256sum stackpulse-* >SHA256SUMS
	$(TAR) --sort=name -czf $(BUILD)/$(STATIC_RELEASE).tar.gz -C $(BUILD) $(STATIC_RELEASE)

.PHONY: static dist-static
