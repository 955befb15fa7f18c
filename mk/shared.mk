# The shared library, and the Python wheel that carries it.
#
# Only an installation gets the link libupres.so. In $(BUILD)/lib it would win over the archive for -lupres.

# The number changes only if a program built against an earlier upres.h would stop working.
SONAME := libupres.so.1
SHARED_LIBRARY := $(BUILD)/lib/$(SONAME)
SHARED_PC := $(BUILD)/lib/pkgconfig/upres-shared.pc

TEST_PROGRAMS += $(SHARED_LIBRARY) $(SHARED_PC)
BUNDLE_FILES += $(SHARED_LIBRARY) examples

.PHONY: shared-library wheel
shared-library: $(SHARED_LIBRARY) $(SHARED_PC)

ifeq ($(VARIANT),)
all library: shared-library
endif

# It hides its own libstdc++ inside, since a Python such as conda's has loaded an older one first.
$(SHARED_LIBRARY): $(LIBUPRES) engine/upres.map
	@echo "LD      $@"
	@$(CXX) -shared -Wl,-soname,$(SONAME),--version-script=engine/upres.map,--no-undefined $(LDFLAGS) \
	    -Wl,--whole-archive $< -Wl,--no-whole-archive -static-libstdc++ $(filter-out -lstdc++,$(LIBRARY_LIBS)) -o $@

$(SHARED_PC): $(LIBRARY_PC) mk/shared.mk
	@sed -e 's/^Name:.*/&-shared/' -e 's/-lupres .*/-lupres/' $< >$@

wheel: $(SHARED_LIBRARY)
	$(PYTHON) -m venv $(BUILD)/wheel-venv
	UPRES_LIBRARY=$(abspath $<) $(BUILD)/wheel-venv/bin/pip wheel --quiet --disable-pip-version-check \
	    --no-deps --wheel-dir $(BUILD) $(CURDIR)
	@echo "Wrote" $(BUILD)/upres-$(UPRES_VERSION)-*.whl
