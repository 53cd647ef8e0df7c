"""Reads each cell of a workbook as the text that its user sees, and writes text that stays text."""
