# `make check-kernels` reads the fatbins of the build itself, so it covers the architectures that were configured.

# NVIDIA's disassembler, which not every toolkit has.
DISASSEMBLER := $(BUILD)/disassembler
FATBINS := $(KERNEL_SOURCES:%.cu=$(BUILD)/obj/%.fatbin)

.PHONY: check-kernels

check-kernels: $(FATBINS) $(DISASSEMBLER)/installed
	$(if $(NVCC),,$(error there are no kernels to check: run ./configure.sh with nvcc))
	@PATH="$$(echo $(abspath $(DISASSEMBLER))/lib/python*/site-packages/nvidia/cu13/bin):$$PATH" \
	    $(PYTHON) scripts/check_kernels.py $(OPTIONS) $(FATBINS)

$(DISASSEMBLER)/installed:
	$(PYTHON) -m venv --clear $(DISASSEMBLER)
	$(DISASSEMBLER)/bin/pip install --quiet --disable-pip-version-check \
	    nvidia-cuda-cuobjdump==13.5.76 nvidia-cuda-nvdisasm==13.5.76
	@touch $@
