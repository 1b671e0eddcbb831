# `make check` and `make installcheck`, which need no more than the build does. ./dev test runs all.
UNIT_TESTS = $(filter tests/unit/%,$(check_PROGRAMS))
UNIT_PASSES = $(addsuffix .passed,$(UNIT_TESTS))
check-local: $(UNIT_PASSES)
$(UNIT_PASSES): %.passed: %
	@./$* >$*.log 2>&1 || { cat $*.log; echo "FAIL: $*"; exit 1; }
	@echo "PASS: $*"
CLEANFILES += $(addsuffix .log,$(UNIT_TESTS))

installcheck-local:
	PATH="$(bindir):$$PATH" $(srcdir)/tests/release/main_job.sh

EXTRA_DIST += tests/fixtures tests/bench/workloads tests/support/upc \
	$(call in_tree,tests/*.py tests/*/*.py tests/*/*.sh tests/*/*.txt tests/*/*.mk tests/*/*.[ch])
