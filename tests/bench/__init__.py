"""The speed tables; see docs/measuring.md."""
