# Stand-ins for NVIDIA's libraries, and the CUPTI tracer; see docs/stand-ins.md. Each has a folder of its own,
# so that LD_LIBRARY_PATH can choose among them.

STANDIN := $(BUILD)/standin
STANDIN_DRIVER := $(STANDIN)/driver/libcuda.so.1
STANDIN_ENCODER := $(STANDIN)/encoder/libnvidia-encode.so.1
STANDIN_TRACER := $(STANDIN)/tracer/libtracer.so
STANDINS := $(STANDIN_DRIVER) $(STANDIN_ENCODER) $(STANDIN_TRACER)

TEST_PROGRAMS += $(STANDINS)
BUNDLE_FILES += $(STANDINS)

.PHONY: standins
standins: $(STANDINS)

$(STANDIN_DRIVER): tests/standin/driver.cpp tests/standin/machine.cpp tests/standin/machine.h
$(STANDIN_ENCODER): tests/standin/encoder.cpp
$(STANDIN_TRACER): tests/standin/tracer.cpp

# FFmpeg unloads the driver whenever it frees a device; nodelete keeps the books open until the exit.
$(STANDINS): tests/standin/trace.h
	@mkdir -p $(@D)
	@echo "CXX $@"
	@$(CXX) -std=c++17 -O1 -Wall -Wextra -fPIC -fvisibility=hidden -I. $(FFNVCODEC_CFLAGS:-I%=-isystem %) \
	    -shared -Wl,-soname,$(@F),-z,nodelete $(filter %.cpp,$^) -ldl -pthread -o $@
