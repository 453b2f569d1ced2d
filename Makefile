# make          build build/wasmscope
# make demo     profile the bundled example
# make install  install under PREFIX (/usr/local)
# make package  write a .deb and a tarball in build/
# make test     run the tests; TESTS=tests/FOLDER/NAME.test.mjs picks some
# make surface  add what is new in the public surface to its baseline
# make lint     check format, lint and types; make format fixes the format
# make bench    print ratios beside other tools; BENCHES=NAME picks some
# make fuzz     fuzz each parser for FUZZ_SECONDS; FUZZ_TARGETS=NAME picks some

BUILD ?= build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
TESTS ?= $(wildcard tests/*/*.test.mjs)
BENCHES ?=
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=

export WASMSCOPE_BUILD := $(abspath $(BUILD))

.PHONY: all demo install package test test-programs surface lint format bench fuzz clean

all:
	@scripts/setup build
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build $(BUILD)

demo: all
	@scripts/setup demo
	clang --target=wasm32-wasi -O2 -g -c examples/primes.c -o $(BUILD)/primes.o
	clang --target=wasm32-wasi $(BUILD)/primes.o -o $(BUILD)/primes.wasm
	$(BUILD)/wasmscope run -o $(BUILD)/primes.prof $(BUILD)/primes.wasm
	$(BUILD)/wasmscope annotate --view source $(BUILD)/primes.prof

# Not `all` each time: under sudo that would download Wasmtime again, into root's cache.
$(BUILD)/build.ninja:
	@$(MAKE) --no-print-directory all

install: $(BUILD)/build.ninja
	cmake --build $(BUILD)
	cmake --install $(BUILD) --strip --prefix "$(PREFIX)"

package: all
	@scripts/setup package
	cmake --build $(BUILD) --target package

test-programs:
	@scripts/setup build demo package test
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="-DWASMSCOPE_TESTS=ON $(CMAKE_FLAGS)"

test: test-programs
	scripts/node --test --test-reporter=spec --test-concurrency=$(shell nproc) $(TESTS)

surface: test-programs
	scripts/node tests/support/compat/surface.mjs

lint: test-programs
	@scripts/setup lint
	scripts/lint

format:
	@scripts/setup lint
	scripts/lint --fix

bench: test-programs
	scripts/node bench/main.mjs $(BENCHES)

fuzz: test-programs
	@scripts/setup fuzz
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

clean:
	rm -rf $(BUILD)
