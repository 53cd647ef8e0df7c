"""Imports cases that have documents: finds the file that each cell names, among those in a folder or an upload."""
