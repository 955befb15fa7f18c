# Run ./configure.sh first; `make help` lists the targets. Each file in mk/ holds one job.
# Everything is written under $(BUILD), except by `make install`.

BUILD ?= build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:

# Parallel by default. A -j on the command line wins, and a sub-make shares its parent's jobs. nproc would obey
# OpenMP's variables.
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc) --no-print-directory
endif
ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

CONFIG := $(BUILD)/config.mk
ifneq ($(wildcard $(CONFIG)),)
include $(CONFIG)
else ifneq ($(MAKECMDGOALS),help)
$(error $(CONFIG) is missing: run ./configure.sh --install-deps first)
endif

SOURCE_FOLDERS := .ci core cpu cuda docs engine examples farm libavfilter_ext luts mk patches scripts tests upres

FFMPEG := $(BUILD)/bin/ffmpeg
FFPROBE := $(BUILD)/bin/ffprobe

# The library's variables are used by all the others, and packaging reads the BUNDLE_FILES that they add.
MK_FIRST := mk/library.mk mk/ffmpeg.mk
MK_LAST := mk/package.mk
include $(MK_FIRST) $(filter-out $(MK_FIRST) $(MK_LAST),$(sort $(wildcard mk/*.mk))) $(MK_LAST)

.PHONY: all demo clean help

all: $(if $(FFMPEG_VERSION),$(FFMPEG) $(FFPROBE),library)

# These are system headers to the compiler, so its own lists of dependencies leave them out.
$(LIBRARY_OBJECTS) $(UNIT_OBJECTS) $(MEASURE_OBJECTS) $(STANDINS) $(FFMPEG_CONFIGURED): \
    $(wildcard $(FFNVCODEC_CFLAGS:-I%=%)/ffnvcodec/nvEncodeAPI.h)

# INPUT reaches the script through the environment, so that any file name is safe.
demo: export DEMO_INPUT := $(value INPUT)
demo: $(FFMPEG) $(FFPROBE)
	@scripts/demo.sh $(BUILD)

clean:
	find $(BUILD)/ -mindepth 1 -maxdepth 1 ! -name config.mk ! -name ffmpeg.flags ! -name ffmpeg \
	    ! -name nv-codec-headers -exec rm -rf {} +
	if [ -f $(FFMPEG_TREE)/ffbuild/config.mak ]; then $(MAKE) -C $(FFMPEG_TREE) distclean; fi

define HELP
make [TARGET] [BUILD=dir]

  all             $(FFMPEG), $(FFPROBE) and libupres (the default)
  demo            upscale a clip and compare it with bicubic [INPUT=file]
  check           run the tests that need no GPU
  check-gpu       run the tests on the GPU, against the CPU twins
  check-kernels   look for local-memory traffic in the loops of the kernels' machine code
  fuzz            fuzz the model readers
  bench           print the speed tables
  quality         print the quality tables (DATA=dir)
  train-tools     build the program that training measures motion with
  lint            run the formatters' checks and the linters
  install         install everything [PREFIX=/usr/local] [DESTDIR=dir]
  install-library install only libupres, its header and its .pc file
  dist            pack a relocatable tarball, with its sources after --redistributable
  wheel           pack the Python package, with this build's library
  gpu-bundle      pack the GPU tests and the benchmark for a machine with no toolchain
  clean           remove what make built, and keep the configuration
endef

help:
	@: $(info $(HELP))
