# A thin front for CMake. `make run ARGS="grad --dim 10"` runs another command.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
ARGS ?= train --dim 4096 --samples 8d
MAKEFLAGS += --no-print-directory

.PHONY: all run test install clean

all:
	@src/setup/install-packages build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS) --target product

run: all
	$(BUILD)/relugd $(ARGS)

test:
	@src/setup/install-packages build test
	cmake -S . -B $(BUILD) -DRELUGD_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
