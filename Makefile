# A thin layer over CMake. Each target installs the packages that it needs.
BUILD ?= build
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 120
CTEST = ctest --output-on-failure --parallel 2 $(CTEST_FLAGS)
CHECKED = -DNACRE_TESTS=ON -DNACRE_WERROR=ON

# $(call build,FOLDER,OPTIONS)
build = cmake -S . -B $(BUILD)/$(1) -G Ninja $(2) && cmake --build $(BUILD)/$(1)

.PHONY: all install demo deb tarball test test-sanitized lint format fuzz bench clean

all:
	@scripts/install-deps build
	$(call build,release)
	@ln -sf $(BUILD)/release/compile_commands.json .

install: all
	cmake --install $(BUILD)/release --prefix $(PREFIX)

demo: all
	@scripts/demo $(BUILD)/release

deb:
	@scripts/install-deps build package
	scripts/make-deb $(BUILD)/deb

tarball:
	@scripts/install-deps build package
	scripts/make-tarball $(BUILD)/tarball

test:
	@scripts/install-deps build test
	$(call build,checked,$(CHECKED))
	@ln -sf $(BUILD)/checked/compile_commands.json .
	cd $(BUILD)/checked && $(CTEST)

test-sanitized:
	@scripts/install-deps build test
	$(call build,sanitized,$(CHECKED) -DNACRE_SANITIZE=ON)
	cd $(BUILD)/sanitized && $(CTEST)

lint:
	@scripts/install-deps build test lint
	$(call build,checked,$(CHECKED))
	scripts/lint $(BUILD)/checked

format:
	@scripts/install-deps lint
	git ls-files '*.c' '*.h' '*.cc' | xargs clang-format -i

fuzz:
	@scripts/install-deps build test
	CC=clang cmake -S . -B $(BUILD)/fuzz -G Ninja -DNACRE_TESTS=ON -DNACRE_SANITIZE=ON -DNACRE_FUZZ=ON
	cmake --build $(BUILD)/fuzz --target fuzzers
	scripts/fuzz $(BUILD)/fuzz $(FUZZ_SECONDS) $(HARNESSES)

bench:
	@scripts/install-deps build test bench
	$(call build,checked,$(CHECKED))
	python3 bench/run.py $(BUILD)/checked

clean:
	rm -rf $(BUILD) compile_commands.json
