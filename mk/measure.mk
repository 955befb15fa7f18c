# `make bench` and `make quality`; see docs/measuring.md. Each .cpp file in tests/bench/ or tests/quality/
# is a program, but for gpu.cpp. It is linked with that and the library into $(BUILD)/measure/.

MEASURE_SOURCES := $(wildcard tests/bench/*.cpp tests/quality/*.cpp)
MEASURE_OBJECTS := $(patsubst %.cpp,$(BUILD)/measure/%.o,$(notdir $(MEASURE_SOURCES)))
MEASURE_PROGRAMS := $(filter-out %/gpu,$(MEASURE_OBJECTS:.o=))

TEST_PROGRAMS += $(MEASURE_PROGRAMS)
BUNDLE_FILES += $(MEASURE_PROGRAMS) upres

.PHONY: bench quality measure-programs

measure-programs: $(MEASURE_PROGRAMS)

# Through the environment, so that any file name is safe. OPTIONS go to the tool: OPTIONS=--help lists them.
bench quality: export BUILD := $(BUILD)
bench quality: export DATA := $(value DATA)
bench: export INPUT := $(value INPUT)
bench quality: $(FFMPEG) $(FFPROBE) $(MEASURE_PROGRAMS)
	@PYTHONPATH=tests $(PYTHON) -B -m $@ $(OPTIONS)

define compile_measure
@mkdir -p $(@D)
@echo "CXX $<"
@$(CXX) -std=c++17 -O1 -Wall -Wextra -MMD -MP $(FFNVCODEC_CFLAGS:-I%=-isystem %) \
    $(LIBRARY_CPPFLAGS) -c $< -o $@
endef

$(BUILD)/measure/%.o: tests/bench/%.cpp
	$(compile_measure)

$(BUILD)/measure/%.o: tests/quality/%.cpp
	$(compile_measure)

-include $(MEASURE_OBJECTS:.o=.d)

$(MEASURE_PROGRAMS): %: %.o $(BUILD)/measure/gpu.o $(LIBUPRES)
	@$(CXX) $^ $(LIBRARY_LIBS) -ldl -pthread -o $@
