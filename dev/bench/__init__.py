"""The benchmarks of docs/benchmarks.md. Each module measures one subject, beside its baseline."""
