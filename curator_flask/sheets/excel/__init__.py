"""Reads each cell of an Excel workbook as the text that its user sees, and writes text that stays text."""
