# Included by FFmpeg's libavfilter/Makefile, beside which the files of this folder are placed.

# Each filter's file, which holds its CPU twin too.
UPRES_FILTER_SOURCES := $(shell grep -l UPRES_DEFINE_TWIN $(SRC_PATH)/libavfilter/vf_*_cuda.c)
OBJS-$(CONFIG_LIBUPRES) += $(notdir $(UPRES_FILTER_SOURCES:.c=.o))

# The shared files, and the evaluator of `w` and `h` that they borrow from the scale filters.
OBJS-$(CONFIG_LIBUPRES) += $(notdir $(patsubst %.c,%.o,$(wildcard $(SRC_PATH)/libavfilter/upres_*.c))) scale_eval.o

# FFmpeg's own rules do not relink a program when an external archive changes.
ffmpeg$(PROGSSUF)_g$(EXESUF) ffprobe$(PROGSSUF)_g$(EXESUF): \
    $(wildcard $(patsubst -L%,%/libupres.a,$(filter -L%,$(EXTRALIBS-avfilter))))
