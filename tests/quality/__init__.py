"""The quality tables; see docs/measuring.md."""
