# Included by FFmpeg's libavfilter/Makefile, beside which the files of this folder are placed.

OBJS-$(CONFIG_LUTSR_FILTER)           += vf_lutsr_cuda.o
OBJS-$(CONFIG_LUTSR_CUDA_FILTER)      += vf_lutsr_cuda.o
OBJS-$(CONFIG_MFSR_FILTER)            += vf_mfsr_cuda.o
OBJS-$(CONFIG_MFSR_CUDA_FILTER)       += vf_mfsr_cuda.o
OBJS-$(CONFIG_SRCNN_FILTER)           += vf_srcnn_cuda.o
OBJS-$(CONFIG_SRCNN_CUDA_FILTER)      += vf_srcnn_cuda.o
OBJS-$(CONFIG_UWTDENOISE_FILTER)      += vf_uwtdenoise_cuda.o
OBJS-$(CONFIG_UWTDENOISE_CUDA_FILTER) += vf_uwtdenoise_cuda.o

# The shared files, and the evaluator of `w` and `h` that they borrow from the scale filters.
OBJS-$(CONFIG_LIBUPRES) += $(notdir $(patsubst %.c,%.o,$(wildcard $(SRC_PATH)/libavfilter/upres_*.c))) scale_eval.o

# FFmpeg's own rules do not relink a program when an external archive changes.
ffmpeg$(PROGSSUF)_g$(EXESUF) ffprobe$(PROGSSUF)_g$(EXESUF): \
    $(wildcard $(patsubst -L%,%/libupres.a,$(filter -L%,$(EXTRALIBS-avfilter))))
