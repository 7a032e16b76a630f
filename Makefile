# Each target sets up what it needs in .venv. They need Python 3.10 or later and a C++ compiler.
PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
PIP := "$(BIN)/python" -m pip --quiet --disable-pip-version-check
PYTEST := "$(BIN)/python" -m pytest -q
CPP := $(shell find src/cpp tests/cpp -name '*.[ch]pp')
SOURCES := pyproject.toml CMakeLists.txt $(shell find src -not -path '*__pycache__*')
BUILD := install --no-build-isolation

.PHONY: demo test test-all test-gpu test-minimum lint format bench sanitize fuzz portability clean

demo: $(VENV)/package
	@"$(BIN)/pymetrics" evaluate examples/predictions.csv --label label --score full_forest --baseline forest --by size
	@echo; echo "The same file, streamed in batches from Python:"
	@"$(BIN)/python" examples/demo.py

test: $(VENV)/test-tools
	$(PYTEST) -n 2 --ignore tests/heavy

test-all: test $(VENV)/heavy-tools
	$(PYTEST) tests/heavy

# The tests that otherwise use a stand-in device, and a benchmark, on a real one.
DEVICE ?= cuda
test-gpu: $(VENV)/test-tools $(VENV)/gpu-tools
	PYMETRICS_DEVICE=$(DEVICE) $(PYTEST) tests/heavy/test_device.py
	PYMETRICS_DEVICE=$(DEVICE) "$(BIN)/python" -m bench device

test-minimum: $(VENV)/package
	PATH="$(BIN):$$PATH" .ci/minimum

lint: $(VENV)/lint-tools
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/stubtest" --concise --allowlist tests/stubtest_allowed.txt pymetrics._core
	@"$(BIN)/clang-format" --dry-run --Werror $(CPP)

format: $(VENV)/lint-tools
	"$(BIN)/ruff" format
	@"$(BIN)/clang-format" -i $(CPP)

bench: $(VENV)/peers
	"$(BIN)/python" -m bench $(SECTIONS)

# The tests and a longer fuzz under AddressSanitizer and UBSan; the driver under ThreadSanitizer.
sanitize: $(VENV)/test-tools
	PATH="$(BIN):$$PATH" .ci/sanitize

# Coverage-guided, for ten minutes each.
fuzz: $(VENV)/test-tools
	PATH="$(BIN):$$PATH" .ci/fuzz format-1 format-2 format-3 format-4 text

# The driver with GCC and Clang, and on emulated aarch64 and x86-64 without AVX.
portability: $(VENV)/build-tools
	PATH="$(BIN):$$PATH" .ci/portability

clean:
	rm -rf $(VENV) .venv-minimum build dist wheelhouse

$(VENV)/build-tools:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install cmake ninja 'pybind11>=3.0' 'scikit-build-core>=0.11'
	@touch $@

$(VENV)/package: $(VENV)/build-tools $(SOURCES)
	@echo "Building pymetrics; the first time takes a minute or two."
	PATH="$(BIN):$$PATH" SKBUILD_BUILD_DIR=build/release $(PIP) $(BUILD) '.[files]'
	@touch $@

$(VENV)/test-tools: tests/requirements.txt | $(VENV)/package
	$(PIP) install -r $<
	@touch $@

$(VENV)/heavy-tools: tests/heavy/requirements.txt | $(VENV)/package
	$(PIP) install -r $<
	@touch $@

$(VENV)/gpu-tools: | $(VENV)/package
	$(PIP) install torch torchmetrics
	@touch $@

$(VENV)/peers: bench/requirements.txt | $(VENV)/package
	$(PIP) install -r $<
	@touch $@

$(VENV)/lint-tools: | $(VENV)/package
	$(PIP) install 'clang-format==23.1.*' 'mypy==2.5.*' 'ruff==0.17.*'
	@touch $@
