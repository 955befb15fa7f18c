# FFmpeg with the filters in it. It is built inside its own copy of the sources, into which the glue is linked
# file by file: the glue sees FFmpeg's private headers, and its objects stay under $(BUILD).

FFMPEG_TREE := $(BUILD)/ffmpeg
FFMPEG_CONFIGURED := $(BUILD)/ffmpeg.configured

# A second build, say of another FFmpeg series, can borrow the first one's library: make BUILD=b LIBRARY_FROM=a.
LIBRARY_FROM ?= $(BUILD)
LIBRARY_PRODUCTS := $(addprefix $(LIBRARY_FROM)/,lib/libupres.a lib/pkgconfig/upres.pc) \
    $(LIBRARY_HEADERS:$(BUILD)/%=$(LIBRARY_FROM)/%)

TWINS := $(patsubst libavfilter_ext/vf_%_cuda.c,%,$(wildcard libavfilter_ext/vf_*_cuda.c))
REQUIRED_FILTERS := $(TWINS) $(if $(NVCC),$(TWINS:%=%_cuda))

GLUE_FILES := $(wildcard libavfilter_ext/*.[ch]) libavfilter_ext/upres.mak
GLUE_OBJECTS := $(patsubst libavfilter_ext/%.c,libavfilter/%.o,$(filter %.c,$(GLUE_FILES)))
GLUE_LINKED := $(BUILD)/glue.linked

# Our command-line variables, such as CC, are not meant for FFmpeg's makefiles.
FFMPEG_MAKE = $(MAKE) -C $(FFMPEG_TREE)
$(FFMPEG) $(FFPROBE) glue: MAKEOVERRIDES :=

ifeq ($(FFMPEG_VERSION),)
$(BUILD)/ffmpeg.flags $(FFMPEG_TREE)/.upres-origin:
	$(error $(BUILD) has no FFmpeg: run ./configure.sh without --library-only)
endif

# The folder's own time changes when a file is added or removed.
$(GLUE_LINKED): libavfilter_ext $(FFMPEG_TREE)/.upres-origin
	@find $(FFMPEG_TREE)/libavfilter -maxdepth 1 \( -name 'upres_*.[ch]' -o -xtype l \) -delete
	@ln -sfr $(GLUE_FILES) $(FFMPEG_TREE)/libavfilter/
	@touch $@

# FFmpeg's configure links a program against libupres, but need not run again when the library changes.
$(FFMPEG_CONFIGURED): $(BUILD)/ffmpeg.flags $(FFMPEG_TREE)/.upres-origin | $(LIBRARY_PRODUCTS) $(GLUE_LINKED)
	@echo "CONFIGURE FFmpeg $(FFMPEG_VERSION)"
	@PKG_CONFIG_PATH=$(abspath $(LIBRARY_FROM))/lib/pkgconfig:$(USER_PKG_CONFIG_PATH) \
	    scripts/run-ffmpeg-configure.sh $(BUILD) $(REQUIRED_FILTERS)
	@touch $@

$(FFMPEG) $(FFPROBE) &: $(FFMPEG_CONFIGURED) $(GLUE_LINKED) $(GLUE_FILES) $(LIBRARY_PRODUCTS)
	+@$(FFMPEG_MAKE) ffmpeg_g ffprobe_g
	@install -D -t $(BUILD)/bin $(FFMPEG_TREE)/ffmpeg_g $(FFMPEG_TREE)/ffprobe_g
	@mv $(FFMPEG)_g $(FFMPEG) && mv $(FFPROBE)_g $(FFPROBE)

# Compiles only the glue, with warnings as errors: a quick test that it suits this FFmpeg series.
.PHONY: glue
glue: $(FFMPEG_CONFIGURED) $(GLUE_LINKED) $(LIBRARY_PRODUCTS)
	+@$(FFMPEG_MAKE) ECFLAGS=-Werror $(GLUE_OBJECTS)
