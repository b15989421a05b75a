"""Replaying a block and correcting its score."""
