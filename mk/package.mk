# What leaves the checkout: an installation, the relocatable tarball, and the bundle of GPU tests.

PREFIX ?= /usr/local

.PHONY: install install-library dist gpu-bundle

# Through the environment, so that a folder's name may hold spaces and quotes.
install install-library dist: export PREFIX := $(PREFIX)
install install-library dist: export DESTDIR := $(DESTDIR)
install install-library dist: export SUFFIX := $(SUFFIX)

install: $(FFMPEG) $(FFPROBE) library
	@scripts/package/install.sh all $(BUILD)

install-library: library
	@scripts/package/install.sh library $(BUILD)

# Unless the build has kernels for every architecture, a second library that has them is linked with the same FFmpeg
# objects. Its -L comes first on the linker's command line, so it is the one that is found.
DIST := $(if $(filter-out $(CUDA_ARCHS),$(DIST_CUDA_ARCHS)),$(BUILD)/dist,$(BUILD))
DIST_TARBALL := $(BUILD)/upres-$(UPRES_VERSION)$(if $(filter 1,$(REDISTRIBUTABLE)),-lgpl)-linux-$(shell uname -m).tar.xz

dist: export REDISTRIBUTABLE := $(REDISTRIBUTABLE)
dist: export NVCC := $(NVCC)
dist: export DOWNLOAD_CACHE := $(DOWNLOAD_CACHE)
dist: export SOURCE_TREE := $(SOURCE_FOLDERS) $(wildcard *.toml *.ini .clang-* .*ignore) \
    configure.sh Dockerfile LICENSE Makefile README.md
dist: MAKEOVERRIDES :=

dist: $(FFMPEG) $(FFPROBE) library
ifneq ($(DIST),$(BUILD))
	+@$(MAKE) library BUILD=$(DIST) CONFIG=$(CONFIG) CUDA_ARCHS='$(DIST_CUDA_ARCHS)'
	@rm -f $(FFMPEG_TREE)/ff*_dist_g
	+@$(FFMPEG_MAKE) PROGSSUF=_dist ffmpeg_dist_g ffprobe_dist_g \
	    --eval='ffmpeg_dist_g ffprobe_dist_g: LDFLAGS += -L$(abspath $(DIST))/lib'
	@mkdir -p $(DIST)/bin
	@mv $(FFMPEG_TREE)/ffmpeg_dist_g $(DIST)/bin/ffmpeg && mv $(FFMPEG_TREE)/ffprobe_dist_g $(DIST)/bin/ffprobe
endif
	@scripts/package/dist.sh $(BUILD) $(DIST) $(DIST_TARBALL)

BUNDLE_FILES += $(FFMPEG) $(FFPROBE) tests luts/train farm docs/recipes.md

# A name that ends in .tar is not compressed.
BUNDLE := $(BUILD)/upres-gpu.tar.xz

gpu-bundle: $(BUNDLE_FILES)
	@scripts/package/gpu-bundle.sh $(BUILD) $(BUNDLE) $(sort $(BUNDLE_FILES))
