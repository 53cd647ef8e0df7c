"""The base class and the fields that all the pages' forms share."""
