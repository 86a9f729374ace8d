# TOOLS holds the engines, providers and linter that .ci/tools installs. `make test` needs none of them.
TOOLS ?= $(CURDIR)/.tools
ENGINES = terraform-1.5.7/bin/terraform terraform-1.15.5/bin/terraform opentofu-1.11.5/bin/tofu
REAL_PROVIDERS = TFRUNNER_TEST_MIRROR=$(TOOLS)/providers/plugins:$(TOOLS)/aws-5/plugins TFRUNNER_TEST_MOTO=$(TOOLS)/moto/bin/moto_server \
	TFRUNNER_TEST_TERRAGRUNT=$(TOOLS)/terragrunt/bin/terragrunt TFRUNNER_TEST_KUBERNETES=$(TOOLS)/kubernetes/bin
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: test test-engines bench soak lint tools dist

test:
	go test -short ./...

test-engines: tools
	set -e; for engine in $(ENGINES); do \
		echo "== $$engine"; \
		$(REAL_PROVIDERS) TFRUNNER_BINARY=$(TOOLS)/$$engine go test -count 1 -timeout 30m ./test/... ./tfrunner/...; \
	done
	TFRUNNER_BINARY=$(TOOLS)/opentofu-1.11.5/bin/tofu go test -count 1 ./examples/...

bench: tools
	$(REAL_PROVIDERS) TFRUNNER_BINARY=$(TOOLS)/terraform-1.15.5/bin/terraform \
		go test ./test/bench -run '^$$' -bench . -benchtime 1x -timeout 60m

soak:
	TFRUNNER_TEST_LONG=1 go test ./test/faults -run 'Soak|Terratest|TerraformTest' -count 1 -v -timeout 60m
	TFRUNNER_TEST_LONG=1 go test ./test -run SoakSpellings -count 1 -v -timeout 60m

# golangci-lint caches findings by a file's content but with its path, so checkouts must not share a cache:
# one would be judged by the nolint comments in the files of another, which may be gone.
lint: export GOLANGCI_LINT_CACHE = $(TOOLS)/lint-cache$(CURDIR)
lint: tools
	go vet ./...
	GOOS=darwin go vet ./tfrunner/...
	GOOS=windows go vet ./tfrunner/...
	$(TOOLS)/golangci-lint/bin/golangci-lint run ./...
	PATH="$(TOOLS)/actionlint/bin:$$PATH" .ci/lint-action

dist:
	.ci/dist $(PLATFORMS)

tools:
	.ci/tools $(TOOLS)
