# `make test-heavy` runs the tests that need the packages of `scripts/install-deps heavy`.

.PHONY: test-heavy
test-heavy:
	@$(MAKE) --no-print-directory test TESTS='$(wildcard tests/heavy/*_test.sh)'
