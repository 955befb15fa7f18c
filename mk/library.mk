# libupres. Sources, kernels and models are found by their folders.
#
#   make library                                   build/lib/libupres.a, its headers and upres.pc
#   make library VARIANT=asan VARIANT_FLAGS=...    the same code with more flags, under build/asan/

UPRES_VERSION := $(shell sed -n 's/^.define UPRES_VERSION_[A-Z]* //p' engine/upres.h | paste -sd.)

LIBRARY_BUILD := $(BUILD)$(if $(VARIANT),/$(VARIANT))
LIBUPRES := $(LIBRARY_BUILD)/lib/libupres.a
LIBRARY_HEADERS := $(BUILD)/include/upres.h $(BUILD)/include/upres_types.h
LIBRARY_PC := $(BUILD)/lib/pkgconfig/upres.pc
LIBRARY_LIBS := -lz -lstdc++ -lm -ldl -lpthread

LIBRARY_SOURCES := $(wildcard engine/*.cpp core/*.cpp core/*/*.cpp cpu/*/*.cpp)
LIBRARY_CPPFLAGS := -I. -Icore
# Without contraction, the twins give the same pixels on every processor of a farm.
LIBRARY_CXXFLAGS := -std=c++17 -O3 -fPIC -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wno-psabi

MODELS := $(patsubst luts/%.safetensors.gz,%,$(wildcard luts/*.safetensors.gz))
EMBEDDED_OBJECTS := $(MODELS:%=$(BUILD)/obj/luts/%.model.o) $(BUILD)/obj/table.model.o

ifneq ($(NVCC),)
CUDA_VERSION := $(shell $(NVCC) --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
KERNEL_SOURCES := $(wildcard cuda/*/*.cu)
LIBRARY_SOURCES += $(wildcard cuda/*/*.cpp)
LIBRARY_CPPFLAGS += -DUPRES_HAVE_CUDA -DUPRES_CUDA_VERSION='"$(CUDA_VERSION)"' $(patsubst -I%,-isystem %,$(FFNVCODEC_CFLAGS))
EMBEDDED_OBJECTS += $(KERNEL_SOURCES:%.cu=$(BUILD)/obj/%.fatbin.o) $(BUILD)/obj/table.fatbin.o
# Machine code serves one major version, and PTX any GPU at least as new. So the highest architecture's PTX serves
# later GPUs, and the lowest's serves those in between, such as sm_86 in a build for 75 and 90.
SORTED_ARCHS := $(shell printf '%s\n' $(CUDA_ARCHS) | sort -n)
PTX_ARCHS := $(sort $(firstword $(SORTED_ARCHS)) $(lastword $(SORTED_ARCHS)))
# Machine code for sm_90 is built as sm_90a, which adds the instructions that only Hopper has.
LIBRARY_CPPFLAGS += -DUPRES_BUILT_FOR_HOPPER=$(if $(filter 90,$(CUDA_ARCHS)),true,false)
# $(call ptx_for,ARCH): Ampere and Ada run the same source, so one pass of nvcc's slow front end serves them all.
ptx_for = compute_$(if $(filter 86 89,$1),80,$1)
NVCC_FLAGS := -std=c++17 -O3 -ftz=true -I. \
    $(foreach arch,$(CUDA_ARCHS:90=90a),-gencode arch=$(call ptx_for,$(arch)),code=sm_$(arch)) \
    $(foreach ptx,$(sort $(foreach arch,$(PTX_ARCHS),$(call ptx_for,$(arch)))),-gencode arch=$(ptx),code=$(ptx))
endif

LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.cpp=$(LIBRARY_BUILD)/obj/%.o)

.PHONY: library
library: $(LIBUPRES) $(LIBRARY_HEADERS) $(LIBRARY_PC)

# Appended rather than replaced, since files in different folders share names.
$(LIBUPRES): $(LIBRARY_OBJECTS) $(EMBEDDED_OBJECTS)
	@mkdir -p $(@D)
	@echo "AR      $@"
	@rm -f $@ && $(AR) qcs $@ $^

# Each stamp holds a command line, and changes only when that does.
define remember
$(shell mkdir -p $(dir $1))$(if $(subst x$(file <$1),,x$(strip $2)),$(file >$1,$(strip $2)))$1
endef
COMPILE_LIBRARY := $(CXX) $(LIBRARY_CPPFLAGS) $(LIBRARY_CXXFLAGS) $(CXXFLAGS) $(VARIANT_FLAGS)
COMPILE_KERNEL := $(NVCC) $(NVCC_FLAGS) $(NVCCFLAGS)

$(LIBRARY_OBJECTS): $(LIBRARY_BUILD)/obj/%.o: %.cpp $(call remember,$(LIBRARY_BUILD)/obj/cxx.command,$(COMPILE_LIBRARY))
	@mkdir -p $(@D)
	@echo "CXX     $<$(if $(VARIANT), ($(VARIANT)))"
	@$(COMPILE_LIBRARY) -MMD -MP -c $< -o $@

# A network's twin may round differently on each instruction set, and is too slow for tests at a lower -O.
$(LIBRARY_BUILD)/obj/cpu/net/kernels.o: COMPILE_LIBRARY += -O3 -ffp-contract=fast

$(BUILD)/obj/%.fatbin: %.cu $(call remember,$(BUILD)/obj/nvcc.command,$(COMPILE_KERNEL) -fatbin)
	@mkdir -p $(@D)
	@echo "NVCC    $<"
	@$(COMPILE_KERNEL) -MMD -MP -MT $@ -MF $@.d -fatbin $< -o $@

$(BUILD)/obj/luts/%.model: luts/%.safetensors.gz
	@mkdir -p $(@D)
	@gzip -dc $< >$@.part && mv $@.part $@

# $(call embed,name) links the first prerequisite in, and $(call tabulate,table,names) lists such files; see
# core/embedded.S.
symbols = $(addprefix upres_file_,$(subst /,_,$(subst .,_,$(subst -,_,$1))))
embed = $(CC) -c -DSYMBOL=$(call symbols,$1) -DNAME='"$1"' -DPATH='"$<"' core/embedded.S -o $@
tabulate = $(CC) -c -DSYMBOL=$1 -DFILES=$$(echo $(call symbols,$2) | tr ' ' ,) core/embedded.S -o $@

$(BUILD)/obj/cuda/%.fatbin.o: $(BUILD)/obj/cuda/%.fatbin core/embedded.S
	@$(call embed,$*)

$(BUILD)/obj/luts/%.model.o: $(BUILD)/obj/luts/%.model core/embedded.S
	@$(call embed,$*)

$(BUILD)/obj/table.fatbin.o: core/embedded.S $(call remember,$(BUILD)/obj/fatbins.list,$(KERNEL_SOURCES))
	@$(call tabulate,upres_fatbins,$(KERNEL_SOURCES:cuda/%.cu=%))

$(BUILD)/obj/table.model.o: core/embedded.S $(call remember,$(BUILD)/obj/models.list,$(MODELS))
	@$(call tabulate,upres_models,$(MODELS))

.SECONDARY: $(EMBEDDED_OBJECTS:.o=)

$(BUILD)/include/upres.h: engine/upres.h
$(BUILD)/include/upres_types.h: core/upres_types.h
$(LIBRARY_HEADERS):
	@install -D -m 644 $< $@

$(LIBRARY_PC): engine/upres.pc.in engine/upres.h mk/library.mk
	@mkdir -p $(@D)
	@sed -e 's/@VERSION@/$(UPRES_VERSION)/' -e 's/@LIBS@/$(LIBRARY_LIBS)/' $< >$@

-include $(LIBRARY_OBJECTS:.o=.d) $(KERNEL_SOURCES:%.cu=$(BUILD)/obj/%.fatbin.d)
