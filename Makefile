# Non-empty where a Docker engine answers and Compose is installed. `make run DOCKER=` does without.
DOCKER ?= $(shell docker info >/dev/null 2>&1 && scripts/compose version >/dev/null 2>&1 && echo yes)
DEVCTL = go run ./cmd/devctl
# The tests that only the faults tag builds.
FAULT_TESTS = $(shell grep -l '^//go:build faults' tests/*.go tests/commitpath/*.go | xargs sed -n 's/^func \(Test[A-Za-z0-9]*\).*/\1/p' | grep -v '^TestStarter' | paste -sd '|' -)
KUBERNETES = kube-apiserver etcd kubectl
OTHER_MODULES = bench tests tests/outside tests/gorm tests/idp
# Runs a command with local servers. Its tests use the programs that make build left in bin/.
WITH_SERVERS_AND_BIN = TEST_SERVERS=local go run ./dev/withservers env TEST_BIN="$(CURDIR)/bin"

.PHONY: help run build test test-starter test-faults test-kubernetes test-oldest test-releases crashtest crashtest-sample planted chaos smoke lint generate bench dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: ## Run the whole system: with Compose if Docker answers, else with devctl dev. EXAMPLE=checkout, billing or fulfilment adds that
	@if [ -n "$(DOCKER)" ]; then exec scripts/run-compose $(EXAMPLE); fi; \
	$(MAKE) --no-print-directory build && bin/devctl install && exec bin/devctl dev $(if $(EXAMPLE),--example $(EXAMPLE))

build: ## Build every program into bin/
	go build -o bin/ ./services/... ./cmd/... ./examples/...

test: ## Run the tests against real servers, with the race detector
	@[ -n "$(DOCKER)$$TEST_POSTGRES_URL" ] || $(DEVCTL) install
	@$(if $(DOCKER),,TEST_SERVERS=local) scripts/crowded go run ./dev/withservers scripts/test

test-starter: build ## Run devctl init, new and upgrade, the tutorial and the Python consumer (needs Debian's python3-pika and python3-psycopg2)
	@bin/devctl install
	$(WITH_SERVERS_AND_BIN) go test -C tests -tags faults -count=1 -parallel 4 -timeout 20m -run '^TestStarter'

test-faults: ## Run the slow tests: killed servers, the cluster, the browser, and the commands in the docs
	@$(DEVCTL) install postgres rabbitmq-server mailpit pgbouncer promtool chromium golangci-lint oauth2-proxy $(KUBERNETES)
	TEST_SERVERS=local go test -C tests -tags faults -count=1 -parallel 4 -timeout 40m -v -run '^($(FAULT_TESTS))$$' . ./commitpath

test-kubernetes: ## Apply deploy/kubernetes to a real API server, at the restricted pod security level
	@$(DEVCTL) install $(KUBERNETES)
	go test -C tests -tags faults -count=1 -v -run '^TestKubernetes'

test-oldest: ## Run the messaging tests on Debian's PostgreSQL and RabbitMQ, which must be installed
	tools=$$(mktemp -d) && trap 'rm -r "$$tools"' EXIT && chmod 755 "$$tools" && mkdir "$$tools/bin" && \
		ln -s "$$($(DEVCTL) which mailpit)" "$$tools/bin" && \
		ORDERFLOW_TOOLS=$$tools TEST_SERVERS=local go run ./dev/withservers go test -count=1 -parallel 6 ./pkg/messaging/...

test-releases: build ## Hold today's code to each release's stored data and documented programs (needs the git history)
	@bin/devctl install
	$(WITH_SERVERS_AND_BIN) scripts/test-releases

crashtest: build ## Fail the order system and each example at every crash point
	bin/devctl crashtest
	bin/devctl crashtest --topology quorum
	bin/devctl crashtest --example billing
	bin/devctl crashtest --example fulfilment
	bin/devctl crashtest --example checkout --pairs 300

crashtest-sample: build ## Make a seeded sample of those runs
	bin/devctl crashtest --sample 24 --seed 1
	bin/devctl crashtest --sample 12 --seed 1 --pairs 4 --example checkout

planted: ## Build each planted fault, and name the test or the crash point that catches it
	@[ -n "$(DOCKER)$$TEST_POSTGRES_URL" ] || $(DEVCTL) install
	$(if $(DOCKER),,TEST_SERVERS=local) go run ./dev/withservers go test -C tests -tags faults -count=1 -parallel 4 -timeout 60m -v -run '^TestEachPlantedFaultIsCaught' ./planted

chaos: build ## Run a short seed of load and faults on each topology, and on the checkout
	@bin/devctl install
	bin/devctl chaos --seed 1 --duration 15s
	bin/devctl chaos --seed 2 --duration 15s --topology quorum --no-reconcile
	bin/devctl chaos --seed 3 --duration 15s --example checkout

smoke: ## Check the Compose system (needs Docker)
	@$(DEVCTL) install chromium
	scripts/smoke

lint: ## Run sqlc diff, the compiler, go vet, golangci-lint and actionlint
	@$(DEVCTL) install golangci-lint actionlint
	go tool sqlc diff
	go list -export ./... >/dev/null # compiles every package, and leaves the linking to make build
	for module in . $(OTHER_MODULES); do go vet -C $$module -tags faults,releases ./... || exit; done
	scripts/lint-modules "$$($(DEVCTL) which golangci-lint)" . $(OTHER_MODULES)
	"$$($(DEVCTL) which actionlint)"

generate: ## Regenerate the sqlc code, and the schemas in api/ops.yaml and api/admin.yaml
	go tool sqlc generate
	go run ./dev/openapi

bench: ## Measure against Watermill, River, DBOS and the bare broker, in ten minutes; pass flags in ARGS
	@$(DEVCTL) install
	cd bench && go run . $(ARGS)

dist: ## Build archives for Linux and macOS into dist/
	scripts/dist
