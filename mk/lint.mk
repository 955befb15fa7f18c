# `make lint`, or one tool with `make lint-format` and so on, or one file with `make tidy/core/format.cpp`.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
# Remembers what clang-tidy has passed, by content, so several checkouts can share it.
TIDY_CACHE ?= $(BUILD)/tidy-cache

# A folder with ruff and mypy in it. By default they are installed from scripts/lint-requirements.txt.
LINT_VENV := $(BUILD)/lint-venv
LINT_BIN ?= $(LINT_VENV)/bin

linted_files = $(sort $(shell find $(SOURCE_FOLDERS) -name build -prune -o -type f -name '$1' -print))

C_FAMILY_FILES = $(foreach extension,c cpp cu h cuh,$(call linted_files,*.$(extension)))
# Files that a script sources have no #! line, and are checked with that script.
SHELL_SCRIPTS = configure.sh $(shell grep -rlIE '^.!/(usr/bin/env |bin/)(ba)?sh$$' $(SOURCE_FOLDERS))
TYPED_PYTHON = $(wildcard upres farm/upres_farm luts/train examples/*.py scripts/*.py scripts/*/*.py \
    tests/bench tests/measure tests/quality)

TIDY_TARGETS := $(addprefix tidy/,$(call linted_files,*.c) $(call linted_files,*.cpp) $(KERNEL_SOURCES))
PYTHON_LINTS := lint-ruff lint-ruff-format lint-mypy

.PHONY: lint lint-format lint-tidy lint-shell lint-python $(PYTHON_LINTS) $(TIDY_TARGETS)

lint: lint-format lint-shell lint-python lint-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FAMILY_FILES)

lint-shell:
	@shellcheck --external-sources --check-sourced $(SHELL_SCRIPTS)

lint-python: $(PYTHON_LINTS)
$(PYTHON_LINTS): | $(LINT_BIN)/mypy

lint-ruff:
	@$(LINT_BIN)/ruff check --quiet --cache-dir $(BUILD)/ruff-cache .

lint-ruff-format:
	@$(LINT_BIN)/ruff format --quiet --cache-dir $(BUILD)/ruff-cache --diff .

lint-mypy:
	@$(LINT_BIN)/mypy --no-error-summary --cache-dir $(BUILD)/mypy-cache $(TYPED_PYTHON)

$(LINT_VENV)/bin/mypy: scripts/lint-requirements.txt
	$(PYTHON) -m venv --clear $(LINT_VENV)
	$(LINT_VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

lint-tidy: $(TIDY_TARGETS)

TIDY_FLAGS = -Wall -I$(BUILD)/include $(FFNVCODEC_CFLAGS:-I%=-isystem %) $(LIBRARY_CPPFLAGS) $(TEST_CPPFLAGS)
# A template is parsed only if it is used, which spares the checks much of the standard library.
tidy/%.cpp: TIDY_FLAGS += -std=c++17 -fdelayed-template-parsing
tidy/libavfilter_ext/%: TIDY_FLAGS += -std=gnu17 -DHAVE_AV_CONFIG_H -isystem $(FFMPEG_TREE) \
    -isystem $(FFMPEG_TREE)/libavfilter
$(filter tidy/libavfilter_ext/%,$(TIDY_TARGETS)): $(FFMPEG_CONFIGURED)

# clang's CUDA prelude expects texture references, which CUDA 12 removed. The kernels use no textures.
tidy/%.cu: TIDY_FLAGS += -std=c++17 -x cuda --cuda-path=$(abspath $(dir $(realpath $(NVCC)))..) --cuda-device-only \
    --cuda-gpu-arch=sm_80 -nocudalib -Wno-unknown-cuda-version -Wno-unknown-attributes \
    -D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ -idirafter scripts/lint-include
# Their macros paste literal numbers into kernel names.
tidy/%.cu: TIDY_OPTIONS := --checks=-bugprone-macro-parentheses

$(TIDY_TARGETS): tidy/%: $(LIBRARY_HEADERS)
	@scripts/tidy.sh '$(TIDY_CACHE)' $* $(CLANG_TIDY) --quiet $(TIDY_OPTIONS) -- -fno-caret-diagnostics $(TIDY_FLAGS)
