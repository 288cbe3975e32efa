# Every target sets up what it needs in $(VENV). It takes Python 3.11 or later and a C compiler.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CYTHON := $(shell find kelpy/_core -name '*.pyx' -o -name '*.pxd')
SOURCES := pyproject.toml setup.py $(CYTHON)

.PHONY: demo develop test lint benchmark docs wheel-check sanitize fuzz test-arm test-windows clean

demo: $(VENV)/.core
	$(BIN)/kelpy demo

develop: $(VENV)/.develop

test: develop
	$(BIN)/python -m pytest $(ARGS)

lint: develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(CYTHON)
	$(BIN)/mypy

# DATA is a folder of the public data sets: see docs/performance.md.
benchmark: $(VENV)/.benchmark
	$(BIN)/python -m pytest benchmarks $(if $(DATA),--data=$(DATA)) $(ARGS)

# The manual and the reference, as a site in build/docs/html.
docs: $(VENV)/.core $(VENV)/.docs
	$(BIN)/python docs/site/build.py

# Builds a wheel from the sdist, and runs it outside the checkout with the required dependencies alone.
wheel-check:
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(PYTHON) -m venv "$$folder/tools" && "$$folder/tools/bin/pip" install -q build && \
	{ "$$folder/tools/bin/python" -m build -o "$$folder" . >"$$folder/log" 2>&1 || ! cat "$$folder/log"; } && \
	cd "$$folder" && tools/bin/python -m venv user && user/bin/pip install -q ./*.whl && user/bin/kelpy demo

# $(call build-apart,FOLDER,FLAGS) builds the package in FOLDER, and leaves the checkout's own build alone.
build-apart = mkdir -p $(1) && KELPY_CFLAGS="$(2) $(KELPY_CFLAGS)" $(BIN)/python setup.py -q build --build-base $(1) --build-lib $(1)/lib
SANITIZERS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED := PYTHONSAFEPATH=1 PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1

# The tests under AddressSanitizer and UBSan, with GCC on Linux.
sanitize: develop
	export CC=gcc && $(call build-apart,build/sanitize,$(SANITIZERS))
	$(SANITIZED) PYTHONPATH=$(CURDIR)/build/sanitize/lib \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so.6)" \
	KELPY_EXPECTED_BUILD=build/sanitize $(BIN)/python -m pytest --capture=sys -p no:cacheprovider $(ARGS)

# Coverage-guided fuzzing, with Clang on Linux. tests/fuzz.py lists the targets.
TARGET ?= brackets
SECONDS ?= 600
fuzz: develop
	$(BIN)/pip install -q atheris
	export CC=clang && $(call build-apart,build/fuzz,$(SANITIZERS) -fsanitize=fuzzer-no-link)
	$(SANITIZED) PYTHONPATH=$(CURDIR)/build/fuzz/lib:$(CURDIR)/tests:$(CURDIR)/tests/io \
	LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
	$(BIN)/python tests/fuzz.py $(TARGET) build/fuzz/$(TARGET) -max_total_time=$(SECONDS)

# The compiled core, built for 64-bit Arm and tested under QEMU. .ci/arm says what it needs.
test-arm:
	PYTHON="$(PYTHON)" .ci/arm $(ARGS)

# The tests of files, the engine and the command on a Windows build, under Wine on Debian.
test-windows:
	PYTHON="$(PYTHON)" .ci/windows $(ARGS)

clean:
	rm -rf $(VENV) build kelpy.egg-info
	find kelpy -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: $(SOURCES) | $(BIN)/python
	@echo "Compiling the core, which takes a minute or two."
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.develop $(VENV)/.benchmark: $(SOURCES) | $(BIN)/python
	@echo "Installing the tools and compiling the core, which takes a few minutes."
	$(BIN)/python -m pip install -q -e ".[$(subst .,,$(@F))]"
	touch $@ $(VENV)/.core

# Only the extra's requirements, since installing ".[docs]" would compile the core again.
$(VENV)/.docs: pyproject.toml | $(VENV)/.core
	$(BIN)/python -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["optional-dependencies"]["docs"], sep="\n")' <$< >$@.txt
	$(BIN)/python -m pip install -q -r $@.txt
	touch $@
