"""Bytes in, samples out: decoders, transports and simulated participants."""
