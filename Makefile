# Needs only make and one of micromamba, mamba or conda. Each target installs what it uses.

INSTALLER := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))) \
	$(MAMBA_EXE) $(CONDA_EXE))
ENV := $(CURDIR)/.conda
IN_ENV = PATH="$(ENV)/bin:$$PATH"
PYTHON := .conda/bin/python
EXPORTER_PYTHON := PYTHONPATH=python .conda-exporter/bin/python
COVERSET := build/bin/coverset

# CXXFLAGS and LDFLAGS of an activated environment would mix its libraries with these.
CONFIGURE = $(IN_ENV) CXXFLAGS= LDFLAGS= cmake -S . -G Ninja --log-level=WARNING \
	-DCMAKE_CXX_COMPILER="$(ENV)/bin/c++" -DCMAKE_PREFIX_PATH="$(ENV)" -DCOVERSET_DEVELOPER=ON
WITH_PYTHON = -DCOVERSET_PYTHON=ON -DPython_EXECUTABLE="$(ENV)/bin/python"
DATA = $(wildcard ../shared/data/*/siglip.npz)
CPP_FILES = $(shell find include src cli serve python examples tests bench -name '*.cpp' -o -name '*.h')

.PHONY: build build-demo build-sanitized cuda exporter demo demo-features test test-exporter test-report test-peers test-sanitized fuzz lint format bench \
	bench-sets bench-paper bench-papers-with-blocks bench-training bench-encoder bench-precision bench-gpu bench-start bench-files bench-alarms bench-report example-data readme-picture bench-python \
	bench-peers bench-growth bench-patients bench-decisions bench-bags-and-findings \
	bench-evidence bench-daily-use bench-grades bench-smaller-sets bench-blocks bench-server bench-interfaces \
	wheel conda-package test-packages layout-features stubs clean

build: build/build.ninja
	@$(IN_ENV) cmake --build build

cuda: ENV := $(CURDIR)/.conda-cuda
cuda: .conda-cuda/.ready
	@$(CONFIGURE) -B build-cuda
	@$(IN_ENV) cmake --build build-cuda

exporter: build .conda-exporter/.ready

# Until there is a full build, the example gets a small one of its own.
DEMO_BUILD := $(if $(IMAGES)$(wildcard build/build.ninja),build,build-demo)
DEMO_ROWS := $(if $(IMAGES),build/demo,examples/fashion)
DEMO := $(DEMO_BUILD)/bin/coverset
DEMO_OUT := $(DEMO_BUILD)/demo

demo: $(if $(IMAGES),demo-features,$(DEMO_BUILD))
	@mkdir -p $(DEMO_OUT)
	$(DEMO) fit $(DEMO_ROWS)/support.npz -o $(DEMO_OUT)/demo.cset
	@echo
	$(DEMO) predict $(DEMO_OUT)/demo.cset $(DEMO_ROWS)/test.npz -o $(DEMO_OUT)/sets.csv
	@head -6 $(DEMO_OUT)/sets.csv && echo
	$(DEMO) evaluate $(DEMO_OUT)/demo.cset $(DEMO_ROWS)/test.npz --report $(DEMO_OUT)/report.html

demo-features: $(if $(PROMPTS),exporter,build)
	@mkdir -p $(DEMO_OUT)
	$(DEMO) embed "$(IMAGES)" $(if $(ENCODER),--encoder "$(ENCODER)") \
		$(if $(PROMPTS),--prompts "$(PROMPTS)") -o $(DEMO_OUT)/features.npz
	@rm -f $(DEMO_OUT)/support.npz $(DEMO_OUT)/test.npz
	$(DEMO) split $(DEMO_OUT)/features.npz -o $(DEMO_OUT)

build-demo: ENV := $(CURDIR)/.conda-demo
build-demo: .conda-demo/.ready
	@$(CONFIGURE) -B build-demo --log-level=ERROR -DCMAKE_BUILD_TYPE=None -DCOVERSET_DEVELOPER=OFF \
		-DCOVERSET_QUICK_BUILD=ON -DCOVERSET_PARTS=none
	@$(IN_ENV) cmake --build build-demo

test: build
	@$(IN_ENV) cmake --build build --target tests
	build/bin/core_tests --gtest_brief=1
	build/bin/data_tests --gtest_brief=1
	$(PYTHON) -m pytest -n 2 tests/cli tests/python

test-exporter: exporter
	$(EXPORTER_PYTHON) -m pytest -n 2 tests/export

test-report: build .conda-browser/.ready
	.conda-browser/bin/python -m pytest tests/report

test-peers: build .conda-peers/.torchcp
	PYTHONPATH=bench:bench/peers .conda-peers/bin/python -m pytest tests/peers

# A sanitizer's finding must not look like a refusal, whose status is 1.
test-sanitized fuzz: export ASAN_OPTIONS = exitcode=70
test-sanitized fuzz: export UBSAN_OPTIONS = exitcode=70:print_stacktrace=1
test-sanitized fuzz: export LSAN_OPTIONS = suppressions=$(CURDIR)/tests/known_leaks.txt:print_suppressions=0
READER_TESTS = tables real_tables hub_tables workbooks forms images odd_images dicom dicom_rendering \
	slide_files slides native native_layouts label blocks
SANITIZED_PYTEST = COVERSET_BUILD=build-sanitized $(PYTHON) -m pytest -n 2

build-sanitized: build-sanitized/build.ninja
	@$(IN_ENV) cmake --build build-sanitized --target all tests fuzz

# The longest simulations are left out, since they repeat a few paths thousands of times. So is
# the test of a failed allocation, at which the sanitizer would stop the program.
test-sanitized: export GTEST_FILTER = -Valid.*:*.IsRare*:*.*Cover*:Prevalence.Intervals*:SixSites.*:SmallSets.*:*.AFailedAllocation*
test-sanitized: build-sanitized
	printf '0\n1\n' | xargs -P 2 -I {} env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX={} \
		build-sanitized/bin/core_tests --gtest_brief=1
	build-sanitized/bin/data_tests --gtest_brief=1
	$(SANITIZED_PYTEST) tests/cli/test_serve*.py
	@# The search for leaks would double the time of these short runs.
	ASAN_OPTIONS=$$ASAN_OPTIONS:detect_leaks=0 $(SANITIZED_PYTEST) $(READER_TESTS:%=tests/cli/test_%.py)

fuzz: build-sanitized
	PYTHONPATH=tests $(PYTHON) tests/fuzz/write_samples.py build-sanitized/samples
	@# A library may try a huge malloc and go on without it. A huge `new` still fails the run.
	ASAN_OPTIONS=$$ASAN_OPTIONS:max_allocation_size_mb=1000:allocator_may_return_null=1 \
		build-sanitized/bin/fuzz build-sanitized/samples $(or $(RUNS),100000) $(or $(SEED),0)

lint: build/build.ninja .conda-lint/.ready
	@$(IN_ENV) cmake --build build --target build.ninja
	.conda-lint/bin/clang-format --dry-run --Werror $(CPP_FILES)
	.conda-lint/bin/ruff format --check .
	.conda-lint/bin/ruff check .
	.conda-lint/bin/mypy
	PATH="$(CURDIR)/.conda-lint/bin:$$PATH" run-clang-tidy -p build -quiet -hide-progress \
		-extra-arg=-idirafter"$(ENV)/include"

format: .conda-lint/.ready
	@.conda-lint/bin/clang-format -i $(CPP_FILES)
	@.conda-lint/bin/ruff format -q .

wheel: .conda-wheel/.ready
	PATH="$(CURDIR)/.conda-wheel/bin:$$PATH" CXX=g++ CXXFLAGS= LDFLAGS= \
		CMAKE_PREFIX_PATH="$(CURDIR)/.conda-wheel" pip wheel . --quiet --no-deps --no-build-isolation \
		--wheel-dir build-wheel/bare -C build-dir=build-wheel/cmake \
		-C "cmake.define.COVERSET_PARTS=tables;server"
	PATH="$(CURDIR)/.conda-wheel/bin:$$PATH" auditwheel repair --wheel-dir dist build-wheel/bare/*.whl

conda-package: .conda-packaging/.ready
	.conda-packaging/bin/rattler-build build --recipe packaging/recipe.yaml --channel conda-forge \
		--output-dir build-conda
	mkdir -p dist/channel
	cp -r build-conda/linux-64 build-conda/noarch dist/channel

test-packages: .conda/.ready
	INSTALLER="$(INSTALLER)" $(PYTHON) -m pytest tests/packages

stubs: build
	$(PYTHON) -m nanobind.stubgen --quiet -p python/bindings/stubs.pattern -m coverset._native \
		-o python/coverset/_native.pyi

bench-python: build
	@$(IN_ENV) cmake --build build --target bench_call
	PYTHONPATH=tests $(PYTHON) bench/from_python.py build/bin/bench_call $(ENCODER)

bench: build
	@$(IN_ENV) cmake --build build --target bench_speed
	build/bin/bench_speed
	@# OpenBLAS 0.3.34 crashes if this kernel gets the block sizes of a larger cache.
	OPENBLAS_CORETYPE=Haswell OPENBLAS_L2_SIZE=512 build/bin/bench_speed avx2
	$(PYTHON) bench/command.py $(COVERSET)

bench-sets: build
	$(PYTHON) bench/sets.py $(COVERSET) $(DATA)

bench-peers: export OMP_NUM_THREADS = 1
bench-peers: build .conda-peers/.torchcp
	$(PYTHON) bench/peers/own.py $(DATA) > build/own.json
	.conda-peers/bin/python bench/peers/others.py $(DATA) > build/others.json
	.conda-peers/bin/python bench/peers/summary.py build/own.json build/others.json build/peers.png

bench-growth: build
	$(PYTHON) bench/growth.py $(COVERSET)

bench-patients: build
	$(IN_ENV) $(PYTHON) bench/patients.py ../shared/data

bench-decisions: build .conda-mapie/.ready
	.conda-mapie/bin/python bench/decisions.py $(COVERSET) ../shared/data build/knee.npz

bench-bags-and-findings: build .conda-mapie/.ready
	.conda-mapie/bin/python bench/bags_and_findings.py $(COVERSET) ../shared/data build

bench-evidence: build
	$(PYTHON) bench/evidence.py $(COVERSET) ../shared/data

bench-daily-use: build
	PYTHONPATH=tests $(PYTHON) bench/daily_use.py ../shared/data $(FEATURES)

bench-grades: build
	$(PYTHON) bench/grades.py

bench-smaller-sets: exporter
	$(IN_ENV) $(PYTHON) bench/smaller_sets.py build/smaller-sets \
		$(or $(FOLDERS),$(addprefix ../shared/data/,histology blood skin knee nodules chest fashion))

bench-blocks: build
	$(PYTHON) bench/blocks.py $(COVERSET) $(or $(IMAGES),../shared/data/blood/images)

bench-paper: build
	$(PYTHON) bench/paper.py $(COVERSET) $(DATA)

bench-papers-with-blocks: exporter
	$(PYTHON) bench/papers_with_blocks.py $(COVERSET) ../shared/data build/papers

bench-training: build .conda-peers/.ready
	@$(IN_ENV) cmake --build build --target bench_training
	.conda-peers/bin/python bench/training.py build/bin/bench_training

bench-encoder: export OPENVINO_TELEMETRY_OPTOUT = 1
bench-encoder: exporter .conda-engines/.ready
	@$(IN_ENV) cmake --build build --target bench_encoder_parts
	PYTHONPATH=python .conda-engines/bin/python bench/encoder.py $(COVERSET) \
		build/bin/bench_encoder_parts build/engines "$(or $(IMAGES),../shared/data)"
	PYTHONPATH=tests $(PYTHON) bench/slide_speed.py $(COVERSET)
	$(PYTHON) bench/start.py $(COVERSET)

bench-precision: build
	$(PYTHON) bench/precision.py $(COVERSET) build/precision "$(or $(IMAGES),../shared/data)" $(ENCODER)

# TORCH_PYTHON has transformers, and a PyTorch for the GPU.
bench-gpu: cuda
	$(or $(TORCH_PYTHON),python3) bench/gpu.py build-cuda/bin/coverset google/siglip-base-patch16-224 "$(IMAGES)"

bench-start: build
	$(PYTHON) bench/start.py $(COVERSET)

bench-files: build
	PYTHONPATH=tests $(PYTHON) bench/files.py $(COVERSET) $(ENCODER)

bench-alarms: build
	$(PYTHON) bench/alarms.py $(COVERSET) ../shared/data
	$(PYTHON) bench/shift.py ../shared/data

bench-interfaces: build
	PYTHONPATH=tests $(PYTHON) bench/interfaces.py $(COVERSET)

bench-server: build
	PYTHONPATH=tests $(PYTHON) bench/server.py $(COVERSET) $(or $(IMAGES),$(wildcard ../shared/data/blood))

bench-report: build
	$(PYTHON) bench/report.py $(COVERSET)

layout-features: .conda-exporter/.ready
	PYTHONPATH=python:tests .conda-exporter/bin/python tests/export/tiny_layouts.py tests/fixtures/layouts

readme-picture: build .conda-browser/.ready
	PYTHONPATH=tests .conda-browser/bin/python examples/readme_picture.py $(COVERSET) docs/report.png

example-data: exporter
	$(PYTHON) examples/make_fashion.py $(COVERSET)

clean:
	rm -rf build build-* dist python/coverset/*.so

build/build.ninja: .conda/.ready
	@$(CONFIGURE) -B build $(WITH_PYTHON)
	@echo "$(CURDIR)/python" > "$$($(PYTHON) -c 'import site; print(site.getsitepackages()[0])')/coverset.pth"
	@ln -sf ../../build/bin/coverset-export ../../build/bin/coverset-download .conda/bin/

build-sanitized/build.ninja: .conda/.ready
	@$(CONFIGURE) -B build-sanitized -DCMAKE_BUILD_TYPE=None -DCOVERSET_SANITIZE=ON

define create_environment
	@test -n "$(INSTALLER)" || { echo "error: coverset installs its compiler and libraries with \
	micromamba, mamba or conda, and none is on PATH. To get micromamba, which needs no root, see \
	https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2; exit 1; }
	@echo "Installing $< in $(@D)/. This happens once, and takes a few minutes."
	@rm -rf $(@D)
	@CONDA_CHANNEL_PRIORITY=strict "$(INSTALLER)" env create \
		--yes --quiet --prefix "$(CURDIR)/$(@D)" --file $<
	@touch $@
endef

.conda/.ready: environment.yml
	$(create_environment)

.conda-demo/.ready: build-demo/environment.yml
	$(create_environment)

build-demo/environment.yml: environment.yml
	@mkdir -p $(@D)
	@sed -e '/# the optional parts/Q' $< > $@

# So that it can be built on a machine without a GPU, such as a cluster's login node.
.conda-cuda/.ready: export CONDA_OVERRIDE_CUDA ?= 12.9
.conda-cuda/.ready: build-cuda/environment.yml
	$(create_environment)

# ONNX Runtime's CUDA package loads NVIDIA's libraries, and does not ask for them.
build-cuda/environment.yml: environment.yml
	@mkdir -p $(@D)
	@sed -e '/onnxruntime-cpp/s/cpu/cuda/' -e '/# Python/,/# tests and/d' -e '/gmock/q' $< > $@
	@printf '  - %s\n' 'cuda-version 12.*' cuda-cudart cuda-nvrtc cudnn libcublas libcufft \
		libcurand >> $@

# The exporter's packages, with the engines that the encoder is timed against.
.conda-engines/.ready: .conda-exporter/.ready
	@.conda-exporter/bin/python -m venv --clear --system-site-packages $(@D)
	@$(@D)/bin/pip install --quiet openvino nncf
	@touch $@

.conda-mapie/.ready: .conda/.ready
	@$(PYTHON) -m venv --clear --system-site-packages $(@D)
	@$(@D)/bin/pip install --quiet 'mapie>=1.6'
	@touch $@

.conda-%/.ready: environments/%.yml
	$(create_environment)

# One of the packages that TorchCP asks for has no ready-made build. The tests need none of those.
.conda-peers/.torchcp: .conda-peers/.ready
	@.conda-peers/bin/python -m pip install --quiet --no-deps torchcp==1.2.1
	@touch $@
