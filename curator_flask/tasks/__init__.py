"""The process of one task. The supervisor starts it by name, and so need not load what tasks use."""
