"""Commands that measure Footnote. docs/benchmarks.md has their figures."""
