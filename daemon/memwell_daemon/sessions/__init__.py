"""Sessions, checkpoints, the brief and scratch memory: how one agent follows another."""
