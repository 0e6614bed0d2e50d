"""Why a run fails: explanations, shift, slices, test suites and the report."""
