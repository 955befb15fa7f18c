"""Helpers for the tests that run the real ffmpeg; see docs/testing.md."""
