"""An interpreter is a chain of prompts. This package has its steps, versions, prompts and tools."""
