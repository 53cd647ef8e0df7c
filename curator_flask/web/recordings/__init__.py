"""The pages that bring in answers from elsewhere: a file of them for a batch, and the logs of other tools."""
