"""The pages that build a batch's references from the answers of one of its jobs."""
