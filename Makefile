# A thin layer over CMake and scripts/. Each target installs what it lacks.
#
#   make [BUILD=release|dev|sanitize|race] [WERROR=ON]    builds build/$(BUILD)/dory
#   make test [BUILD=...] [ARGS='-k joins']          ARGS go to pytest
#   make interop [SUITE=clients] [ARGS=...]          against real outside software
#   make lint, make format [FILES='src/base/*.c']    FILES may name folders too
#   make bench [WORKLOADS=DIR] [ARGS=--help]
#   make fuzz [TARGETS='csv orc'] [FUZZ_SECONDS=60]  for so long each
#   make soak [BUILD=race] [SOAK_SECONDS=1200]       64 clients, and totals that must add up
#   make install [PREFIX=DIR] [DESTDIR=DIR]          the program, its man page and the manual
#   make package                                     builds build/dory_VERSION_ARCH.deb
#   make demo, make clean

BUILD ?= release
WERROR ?= OFF
PREFIX ?= /usr/local
WORKLOADS ?= ../shared/bench
TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 60
SOAK_SECONDS ?= 1200
JOBS ?= $(shell nproc)

TYPE_release := Release
TYPE_dev := Dev
TYPE_sanitize := Sanitize
TYPE_race := Race
TYPE := $(or $(TYPE_$(BUILD)),$(error BUILD must be release, dev, sanitize or race))
FOLDER := build/$(BUILD)
ALL_SUITES := $(patsubst tests/interop/%/install,%,$(wildcard tests/interop/*/install))
SUITES := $(or $(SUITE),$(ALL_SUITES))

.PHONY: all demo test interop lint format bench fuzz soak install package clean
.NOTPARALLEL:

all:
	@scripts/require build
	@scripts/build $(FOLDER) $(TYPE) $(WERROR) $(JOBS) dory

demo:
	@scripts/require build clients
	@scripts/build $(FOLDER) $(TYPE) $(WERROR) $(JOBS) dory
	@scripts/demo $(FOLDER)/dory

test:
	@scripts/require build clients python package
	@scripts/venv test
	@scripts/build $(FOLDER) $(TYPE) $(WERROR) $(JOBS) dory unit_tests
	@build/venv/test/bin/python -m pytest -n 2 --build=$(FOLDER) $(ARGS)

interop:
	$(if $(filter-out $(ALL_SUITES),$(SUITES)),$(error SUITE must be one of: $(ALL_SUITES)))
	@scripts/require build clients python bench
	@scripts/venv interop
	@$(foreach suite,$(SUITES),tests/interop/$(suite)/install &&) true
	@scripts/build $(FOLDER) $(TYPE) $(WERROR) $(JOBS) dory
	@build/venv/interop/bin/python -m pytest --build=$(FOLDER) $(SUITES:%=tests/interop/%) $(ARGS)

lint format:
	@scripts/require build python lint
	@scripts/venv lint
	@build/venv/lint/bin/python -m scripts.lint $(if $(filter format,$@),--fix) $(FILES)

bench:
	@scripts/require build clients python bench
	@scripts/venv bench
	@scripts/build $(FOLDER) $(TYPE) $(WERROR) $(JOBS) dory arrow_timestamps
	@build/venv/bench/bin/python -m bench --binary $(FOLDER)/dory --folder $(WORKLOADS) $(ARGS)

fuzz:
	@scripts/require build python fuzz
	@scripts/venv test
	@CC=clang scripts/build build/fuzz Fuzz OFF $(JOBS) $(TARGETS:%=%_fuzz)
	@build/venv/test/bin/python -m tests.fuzz.seeds build/fuzz/corpus
	@scripts/fuzz build/fuzz $(FUZZ_SECONDS) $(TARGETS)

soak:
	@scripts/require build python
	@scripts/venv test
	@scripts/build $(FOLDER) $(TYPE) $(WERROR) $(JOBS) dory
	@build/venv/test/bin/python -m tests.soak --binary $(FOLDER)/dory --seconds $(SOAK_SECONDS) $(ARGS)

install: all
	@packaging/install $(FOLDER)/dory "$(DESTDIR)$(PREFIX)"
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/dory"

package: all
	@scripts/require package
	@packaging/deb $(FOLDER)/dory build

clean:
	rm -rf build
