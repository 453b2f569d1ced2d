# make        build build/wasmscope
# make demo   profile the bundled example
# make test   run the tests; TESTS=tests/e2e/NAME.test.mjs picks some
# make lint   check format, lint and types; make format fixes the format
# make bench  print ratios beside other tools; BENCHES=NAME picks some

BUILD ?= build
CMAKE_FLAGS ?=
TESTS ?= $(wildcard tests/e2e/*.test.mjs)
BENCHES ?=

export WASMSCOPE_BUILD := $(abspath $(BUILD))

.PHONY: all demo test test-programs lint format bench clean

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

test-programs:
	@scripts/setup build demo test
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="-DWASMSCOPE_TESTS=ON $(CMAKE_FLAGS)"

test: test-programs
	node --test --test-reporter=spec --test-concurrency=$(shell nproc) $(TESTS)

lint: test-programs
	@scripts/setup lint
	scripts/lint

format:
	@scripts/setup lint
	scripts/lint --fix

bench: test-programs
	node bench/main.mjs $(BENCHES)

clean:
	rm -rf $(BUILD)
