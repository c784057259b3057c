# Non-empty where a Docker engine answers and Compose is installed. `make run DOCKER=` does without.
DOCKER ?= $(shell docker info >/dev/null 2>&1 && scripts/compose version >/dev/null 2>&1 && echo yes)
DEVCTL = go run ./cmd/devctl

.PHONY: help run build test smoke lint generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: ## Run the whole system: with Compose if Docker answers, else with devctl dev
	@if [ -n "$(DOCKER)" ]; then exec scripts/run-compose; fi; \
	$(MAKE) --no-print-directory build && bin/devctl install && exec bin/devctl dev

build: ## Build every program into bin/
	go build -o bin/ ./services/... ./cmd/...

test: ## Run the tests against real servers, with the race detector
	@[ -n "$(DOCKER)$$TEST_POSTGRES_URL" ] || $(DEVCTL) install
	$(if $(DOCKER),,TEST_SERVERS=local) go run ./dev/withservers go test -race -count=1 -parallel 6 ./...

smoke: ## Check the Compose system (needs Docker)
	scripts/smoke

lint: ## Run the compiler, go vet, golangci-lint, actionlint and sqlc diff
	@$(DEVCTL) install golangci-lint actionlint
	go build ./...
	go vet ./...
	"$$($(DEVCTL) which golangci-lint)" run
	"$$($(DEVCTL) which actionlint)"
	go tool sqlc diff

generate: ## Regenerate the sqlc code
	go tool sqlc generate
