# `make check` runs in a virtual environment that adds the farm's Dask and tests/requirements.txt to $(PYTHON)'s
# packages.

FARM_VENV := $(BUILD)/farm-venv
FARM_INSTALLED := $(FARM_VENV)/installed

CHECK_PYTHON = $(abspath $(FARM_VENV))/bin/python
HOST_TEST_PROGRAMS += $(FARM_INSTALLED)

# --system-site-packages would miss the packages of a $(PYTHON) that is itself in a virtual environment.
# The package is installed from a copy, since setuptools writes beside its source; the tests import farm/.
$(FARM_INSTALLED): farm/pyproject.toml tests/requirements.txt
	$(PYTHON) -m venv --clear $(FARM_VENV)
	cp -R farm $(FARM_VENV)/source
	$(FARM_VENV)/bin/pip install --quiet --disable-pip-version-check $(abspath $(FARM_VENV))/source
	$(PYTHON) -c 'import sys; print(*sys.path[1:], sep="\n")' \
	    > "$$(echo $(FARM_VENV)/lib/python*/site-packages)/parent.pth"
	$(FARM_VENV)/bin/pip install --quiet --disable-pip-version-check --requirement tests/requirements.txt
	@touch $@
