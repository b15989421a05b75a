"""USB and Bluetooth pens, read through the device's own report descriptor."""
