"""The pages for editing an interpreter, comparing its versions and trying one case."""
