# Stand-ins for NVIDIA's libraries, and the CUPTI tracer; see docs/stand-ins.md. Each has a folder of its own,
# so that LD_LIBRARY_PATH can choose among them.

STANDIN := $(BUILD)/standin
STANDIN_DRIVER := $(STANDIN)/driver/libcuda.so.1
STANDIN_ENCODER := $(STANDIN)/encoder/libnvidia-encode.so.1
STANDIN_TRACER := $(STANDIN)/tracer/libtracer.so
STANDINS := $(STANDIN_DRIVER) $(STANDIN_ENCODER) $(STANDIN_TRACER)
# What the stand-in driver's own tests give it.
STANDIN_CLIENTS := $(if $(NVCC),$(STANDIN)/launch-all $(BUILD)/obj/tests/standin/sample.fatbin)

TEST_PROGRAMS += $(STANDINS)
HOST_TEST_PROGRAMS += $(STANDIN_CLIENTS)
BUNDLE_FILES += $(STANDINS)

.PHONY: standins
standins: $(STANDINS) $(STANDIN_CLIENTS)

standin_objects = $(1:%=$(STANDIN)/obj/%.o)

$(STANDIN)/obj/%.o: tests/standin/%.cpp
	@mkdir -p $(@D)
	@echo "CXX     $<"
	@$(CXX) -std=c++17 -O1 -Wall -Wextra -fPIC -fvisibility=hidden -I. -Icore \
	    $(FFNVCODEC_CFLAGS:-I%=-isystem %) -MMD -MP -c $< -o $@

-include $(wildcard $(STANDIN)/obj/*.d)

$(STANDIN_DRIVER): $(call standin_objects,driver machine kernels fatbin)
$(STANDIN_ENCODER): $(call standin_objects,encoder session)
$(STANDIN_TRACER): $(call standin_objects,tracer)

# FFmpeg unloads the driver whenever it frees a device; nodelete keeps the books open until the exit.
$(STANDINS):
	@mkdir -p $(@D)
	@$(CXX) -shared -Wl,-soname,$(@F),-z,nodelete $^ -ldl -pthread -o $@

$(STANDIN)/launch-all: $(call standin_objects,launch_all) $(LIBUPRES)
	@$(CXX) $^ $(LIBRARY_LIBS) -o $@
