# Non-empty where a Docker engine answers and Compose is installed. `make run DOCKER=` does without.
DOCKER ?= $(shell docker info >/dev/null 2>&1 && scripts/compose version >/dev/null 2>&1 && echo yes)
DEVCTL = go run ./cmd/devctl

.PHONY: help run build test smoke lint generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: ## Run the whole system: with Compose if Docker answers, else with devctl dev
	@if [ -n "$(DOCKER)" ]; then exec scripts/run-compose; fi; \
	$(MAKE) --no-print-directory build && bin/devctl install && exec bin/devctl dev

build: ## Build every program into bin/
	go build -o bin/ ./services/... ./cmd/...

test: ## Run the tests against real servers, with the race detector
	@[ -n "$(DOCKER)$$TEST_POSTGRES_URL" ] || $(DEVCTL) install
	go test -race -count=1 -parallel 4 ./...

smoke: ## Check the Compose system (needs Docker)
	scripts/smoke

lint: ## Run the compiler, go vet, golangci-lint and sqlc diff
	@$(DEVCTL) install golangci-lint
	go build ./...
	go vet -tags faults ./...
	"$$($(DEVCTL) which golangci-lint)" run
	go tool sqlc diff

generate: ## Regenerate the sqlc code
	go tool sqlc generate
