"""The pages for creating a batch, and for editing its cases, graders and decision rule."""
