"""Serial tablets, written from published protocols. None has been tried on hardware."""
