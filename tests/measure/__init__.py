"""What `make bench` and `make quality` share; see docs/measuring.md."""
