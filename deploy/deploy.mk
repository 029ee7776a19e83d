# Containers. docs/deployment.md has the settings, and docs/operations.md the drills.

.PHONY: deploy down logs restart backup restore smoke check-deploy \
	drills chaos failover rolling-drill restore-drill tls-drill

# Name a ready binary here to skip its build.
DRILL ?= $(TARGET)/release/remit-drill

.PHONY: $(TARGET)/release/remit-drill
$(TARGET)/release/remit-drill:
	$(RELEASE) --bin remit-drill

deploy: ## Build the images, start the containers and wait until they are healthy
	@deploy/stack up

down: ## Stop the containers and keep their data
	@deploy/stack down

logs: ## Follow the containers' logs (SERVICE=gateway for one)
	@deploy/stack compose logs --follow --tail 100 $(SERVICE)

restart: ## Rebuild and replace the four services, one at a time
	@deploy/stack roll

backup: ## Dump the four databases into backups/ (or TO=folder)
	@deploy/stack backup "$(TO)"

restore: ## Restore the databases FROM=folder (ONLY=payment for one)
	@deploy/stack restore "$(FROM)" $(ONLY)

check-deploy: ## Test the alert rules and validate the Kubernetes manifests
	@deploy/check

smoke: ## Deploy a throwaway stack and try it
	@deploy/smoke

drills: chaos failover rolling-drill restore-drill tls-drill ## Run every drill, each on a throwaway stack

chaos: $(DRILL) ## Drill: kill and cut off containers under load (SEED=1 FAULTS=60)
	@deploy/scratch $(DRILL) chaos $(SEED:%=--seed %) $(FAULTS:%=--faults %)

failover: $(DRILL) ## Drill: kill the Patroni primary under load
	@deploy/scratch $(DRILL) failover

rolling-drill: $(DRILL) ## Drill: replace every replica under load, with no retries
	@deploy/scratch $(DRILL) rolling

restore-drill: $(DRILL) ## Drill: back up, restore, and restore one database to an older point
	@deploy/scratch $(DRILL) restore

tls-drill: ## Drill: TLS on the gateway and to Postgres
	@deploy/tls-drill
