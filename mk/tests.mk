# `make check`, `make check-gpu` and `make fuzz`; see docs/testing.md. Other files may add to TEST_PROGRAMS
# (built before both checks) and to HOST_TEST_PROGRAMS (before `check` only), and may set CHECK_PYTHON.

UNIT_TESTS := $(BUILD)/tests/unit-tests
SANITIZED_UNIT_TESTS := $(BUILD)/sanitized/tests/unit-tests

TEST_PROGRAMS += $(UNIT_TESTS)
HOST_TEST_PROGRAMS += $(SANITIZED_UNIT_TESTS)
# The tests learn the filters from the names of the glue files.
BUNDLE_FILES += $(UNIT_TESTS) $(wildcard libavfilter_ext/vf_*)
CHECK_PYTHON ?= $(PYTHON)

.PHONY: check check-gpu fuzz test-programs unit-tests sanitized-library

# A second expansion sees what the files that are included later have added.
.SECONDEXPANSION:

test-programs: $(FFMPEG) $(FFPROBE) $$(TEST_PROGRAMS)
unit-tests: $(UNIT_TESTS)

# Through the environment, so that any folder name is safe. TEST_OPTIONS go to pytest.
check check-gpu: export BUILD := $(BUILD)
check check-gpu: export DATA := $(value DATA)

check: test-programs $$(HOST_TEST_PROGRAMS)
	@PYTHON=$(CHECK_PYTHON) tests/run $(TEST_OPTIONS)

check-gpu: test-programs
	@PYTHON=$(PYTHON) tests/run --gpu $(TEST_OPTIONS)

# The unit tests are compiled once, and linked with both the plain and the sanitized library.
UNIT_SOURCES := $(sort $(shell find tests/unit -name '*.cpp'))
UNIT_OBJECTS := $(UNIT_SOURCES:%.cpp=$(BUILD)/%.o)
TEST_CPPFLAGS += $(shell pkg-config --cflags check)
# The allocation tests stand between the library and these two: operator new, and the twins' buffers.
UNIT_LIBS = -Wl,--wrap=_Znwm,--wrap=posix_memalign $(LIBRARY_LIBS) $(shell pkg-config --libs --static check)

# Enumerations are left out, because a C caller may store any int in one.
SANITIZE := -fsanitize=address,undefined -fno-sanitize=enum -fno-sanitize-recover=all

$(UNIT_OBJECTS): $(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "CXX     $<"
	@$(CXX) -std=c++17 -O1 -Wall -Wextra -MMD -MP $(FFNVCODEC_CFLAGS:-I%=-isystem %) \
	    $(LIBRARY_CPPFLAGS) $(TEST_CPPFLAGS) -c $< -o $@

-include $(UNIT_OBJECTS:.o=.d)

$(UNIT_TESTS): $(UNIT_OBJECTS) $(LIBUPRES)
	@$(CXX) $^ $(UNIT_LIBS) -o $@

sanitized-library:
	+@$(MAKE) library VARIANT=sanitized VARIANT_FLAGS='-O1 -g1 -fno-omit-frame-pointer $(SANITIZE)'

# In the second make, library.mk has the real rule.
ifeq ($(VARIANT),)
$(BUILD)/sanitized/lib/libupres.a: sanitized-library ;
endif

$(SANITIZED_UNIT_TESTS): $(UNIT_OBJECTS) $(BUILD)/sanitized/lib/libupres.a
	@mkdir -p $(@D)
	@$(CXX) $(SANITIZE) $^ $(UNIT_LIBS) -o $@

# The fuzzer needs only the model readers, which a second make builds with clang.
FUZZ := $(BUILD)/fuzz
FUZZ_CXX ?= clang++
FUZZ_SECONDS ?= 20
FUZZ_FLAGS := -O1 -g1 -fsanitize=fuzzer-no-link $(SANITIZE)
READER_SOURCES := core/error.cpp core/format.cpp core/method.cpp core/lutsr/model.cpp core/srcnn/model.cpp \
    core/gauge/gauge.cpp core/fusion/model.cpp $(wildcard core/model/*.cpp core/net/*.cpp)

$(FUZZ)/model-fuzzer: tests/fuzz/model_fuzzer.cpp $(READER_SOURCES:%.cpp=$(FUZZ)/obj/%.o) \
    $(filter %.model.o,$(EMBEDDED_OBJECTS))
	@echo "CXX     $<"
	@$(CXX) -std=c++17 $(LIBRARY_CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(LIBRARY_LIBS) -o $@

fuzz: $(filter %.model.o,$(EMBEDDED_OBJECTS))
	+@$(MAKE) $(FUZZ)/model-fuzzer VARIANT=fuzz VARIANT_FLAGS='$(FUZZ_FLAGS)' CXX=$(FUZZ_CXX)
	@mkdir -p $(FUZZ)/corpus
	@$(FUZZ)/model-fuzzer -max_total_time=$(FUZZ_SECONDS) -seed=1 -timeout=20 -artifact_prefix=$(FUZZ)/ \
	    $(FUZZ)/corpus tests/fuzz/seeds tests/unit/vectors 2>$(FUZZ)/log || { tail -n 70 $(FUZZ)/log; exit 1; }
	@tail -n 1 $(FUZZ)/log
