"""Speed and accuracy benchmarks. Each runs as `python -m benchmarks.NAME`."""
