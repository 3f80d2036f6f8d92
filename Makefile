VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX  ?= $(HOME)/.local
export CGO_ENABLED = 0

.PHONY: build install test e2e lint demo bench dist clean

build:
	sh scripts/build.sh "$(VERSION)" bin/audit-logger

# ARGS go to `audit-logger install`, as in: make install ARGS="--content tools"
install: build
	mkdir -p "$(PREFIX)/bin"
	install -m 755 bin/audit-logger "$(PREFIX)/bin/audit-logger"
	"$(PREFIX)/bin/audit-logger" install $(ARGS)

test:
	go test ./...

e2e: build scripts/node_modules
	npm --prefix scripts test
	node --test --test-concurrency=1 scripts/ui/*.test.mjs
	node scripts/e2e/run.mjs

# golangci-lint's cache names files by their full path, so one that is shared reports another checkout's files.
lint: scripts/node_modules
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/.lint" golangci-lint run
	npm --prefix scripts run lint

demo: build
	sh scripts/demo.sh

bench: build
	go run ./scripts/bench $(ARGS)

dist:
	VERSION="$(VERSION)" sh scripts/dist.sh

scripts/node_modules: scripts/package-lock.json
	npm --prefix scripts ci --no-audit --no-fund
	touch $@

clean:
	rm -rf bin dist
