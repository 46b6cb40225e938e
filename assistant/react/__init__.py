"""The agent: one loop, one log of events, and everything that is derived from that log."""
