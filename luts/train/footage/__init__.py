"""Training footage: short clips, each with its truth and with copies that were shrunk and encoded."""
