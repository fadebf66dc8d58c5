"""Models: fetching, converting, running, and sharing the processor between callers."""
