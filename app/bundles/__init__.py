"""Encrypted files that carry visits from one study to another."""
