.DEFAULT_GOAL := help
.PHONY: help deps all build demo test lint bench upgrade-drill dist

# One set of features for every release build, so that each reuses the last one's dependencies.
RELEASE := cargo build --release --locked --workspace
TARGET := $(or $(CARGO_TARGET_DIR),target)
REMIT := $(TARGET)/release/remit
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ARCHIVE := remit-$(VERSION)-$(shell uname -s | tr A-Z a-z)-$(shell uname -m)

# Tests that need more than Postgres are left out, by name, unless what they need is here.
SKIP := $(if $(REMIT_OUTSIDE_DATA),,--skip outside_data)
SKIP += $(if $(shell command -v chromedriver),,--skip browser)
SKIP += $(if $(shell command -v oidc-provider-mock),,--skip mock_provider)
SKIP += $(if $(shell command -v pdftotext),,--skip pdftotext)
SKIP += $(if $(REMIT_UBL_PYTHON),,--skip en16931)
SKIP += $(if $(shell command -v hledger),,--skip hledger)
SKIP += $(if $(shell command -v aiosmtpd),,--skip aiosmtpd)

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{printf "  make %-14s %s\n", $$1, $$2}'

deps: ## Install Postgres if it is missing, and fetch the crates
	@scripts/ensure-postgres
	cargo fetch --locked

all: deps lint test build ## Check, test and build everything

build: ## Build target/release/remit
	$(RELEASE) --bin remit

demo: deps ## Start a stack with sample data; ARGS="--port 9001" passes flags on
	$(RELEASE) --bin remit
	@exec $(REMIT) demo $(ARGS)

test: deps ## Run the tests
	cargo test --locked --workspace -- --include-ignored $(SKIP)

lint: ## Check formatting, clippy, the shell scripts and the Python
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	@command -v shellcheck >/dev/null || scripts/install-packages shellcheck
	git grep -lE '^(#!.*[/ ](ba)?sh$$|# shellcheck shell=)' -- ':!*.md' ':!*.rs' | xargs shellcheck -x
	scripts/lint-python

bench: deps ## Measure the stack against plain SQL; ARGS="--help" lists the options
	$(RELEASE) --bin remit --bin remit-bench
	$(TARGET)/release/remit-bench --remit $(REMIT) $(ARGS)

upgrade-drill: deps build ## Drill: upgrade from the program FROM=path, with its replicas left running
	e2e/release/drill "$(FROM)" $(REMIT)
	e2e/release/time-upgrade "$(FROM)" $(REMIT) $(TARGET)/format-1-data

dist: build ## Pack the binary and the manual into dist/
	rm -rf dist/$(ARCHIVE) && mkdir -p dist/$(ARCHIVE)
	cp -R $(REMIT) LICENSE README.md docs dist/$(ARCHIVE)
	mkdir -p dist/$(ARCHIVE)/documents/fonts && cp documents/fonts/LICENSE dist/$(ARCHIVE)/documents/fonts
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE) && rm -r dist/$(ARCHIVE)
	@echo dist/$(ARCHIVE).tar.gz

-include deploy/deploy.mk
