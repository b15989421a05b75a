"""PendoTech pads, through their maker's library. Untried on hardware, and with the real library."""
