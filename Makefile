GO            ?= go
GOLANGCI_LINT ?= golangci-lint
RUFF          ?= ruff
MYPY          ?= mypy
# An interpreter with pip, setuptools and NumPy. The one that .ci/run installs has all that any target needs.
PYTHON        ?= $(or $(wildcard $(CURDIR)/.tools/python/bin/python),python3)
# Build tags of `make build` and `make bench`. TAGS=cuda gives the GPU build.
TAGS          ?=
# How long each fuzz target runs: a count such as 2000x, or a time such as 1m.
FUZZTIME      ?= 2000x
BENCHFLAGS    ?=

sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard '$(1)'))

.PHONY: build dist api check-api check-docs release-files capi test-capi test test-cuda lint fuzz kernels check-kernels bench bench-peers bench-readers gpu-bundle

build:
	$(GO) build -tags '$(TAGS)' -o build/voxtree ./cmd/voxtree

# The command for each platform, the wheel and their checksums, in build/dist.
dist:
	GO='$(GO)' PYTHON='$(PYTHON)' bash scripts/dist.sh build/dist

# Adds to api/*.txt what is new in the APIs.
api:
	$(PYTHON) scripts/check_api.py --record

check-api:
	$(PYTHON) scripts/check_api.py

# All pages, or those in PAGES.
check-docs:
	$(PYTHON) scripts/check_docs.py $(PAGES)

# Once for each version: the files that later releases must open.
release-files:
	$(PYTHON) scripts/release_files.py

# The C library. It has the GPU backend, and runs without a GPU too.
capi:
	$(GO) build -tags cuda -buildmode=c-shared -o build/libvoxtree.so \
		-ldflags '-s -w -extldflags "-Wl,-soname,libvoxtree.so -Wl,--version-script=$(CURDIR)/capi/exports.map"' ./capi
	@rm -f build/libvoxtree.h

test:
	$(GO) test ./...

test-capi: capi
	GO='$(GO)' bash scripts/test-capi.sh

# Tests that need a GPU skip without one, unless VOXTREE_REQUIRE_GPU=1.
test-cuda:
	$(GO) test -tags cuda ./...

# Linters open the source files that cached cgo output names. With -trimpath, those may lie in a copy that is gone.
lint: export GOFLAGS += -trimpath=false
lint: python = $(filter-out python/%,$(call sources,*.py))
lint:
	@unformatted=$$(gofmt -l $(call sources,*.go)) && test -z "$$unformatted" || { echo "run gofmt -w on:" $$unformatted; exit 1; }
	$(GO) vet ./...
	$(GO) vet -tags cuda ./...
	$(GOLANGCI_LINT) run ./...
	$(GOLANGCI_LINT) run --build-tags cuda ./...
	$(if $(python),$(RUFF) check $(python))
	$(if $(python),$(MYPY) --ignore-missing-imports --scripts-are-modules --explicit-package-bases $(python))
	cd python && $(RUFF) check && $(RUFF) format --check && $(MYPY)

fuzz:
	GO='$(GO)' bash scripts/fuzz.sh '$(FUZZTIME)'

# Needs nvcc. check-kernels does not.
kernels:
	$(GO) run ./cuda/internal/kernels/generate

check-kernels:
	$(GO) run ./cuda/internal/kernels/generate -check

bench: build
	build/voxtree bench $(BENCHFLAGS)

bench-peers:
	bash bench/peers/run.sh

# Each reader from memory, files to grids, and LAZ against LASzip and lazrs. It needs 3 GB of temporary files.
bench-readers:
	$(GO) test -p 1 -run '^$$' -bench '^BenchmarkRead$$' -benchtime 200ms -cpu 2 $(addprefix ./format/,ply las kitti pcd npy xyz obj stl)
	$(GO) test -run '^$$' -bench 'FileToGrid|HundredMillion' -benchtime 3x ./cmd/voxtree
	bash bench/peers/laz/run.sh -threads 2 $(if $(VOXTREE_TESTDATA),$(wildcard $(VOXTREE_TESTDATA)/data/scans/*.laz))

# Copy build/gpu to a GPU machine, which needs no Go, and start its run.sh.
gpu-bundle:
	GO='$(GO)' PYTHON='$(PYTHON)' bash scripts/gpu-bundle.sh build/gpu
