"""Benchmarks: tarn beside its peers. Run them with `./dev bench`."""
