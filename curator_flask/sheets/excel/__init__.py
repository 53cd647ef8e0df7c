"""Excel workbooks: reading each cell as the text that its user sees, and writing text that stays text."""
