"""A batch is a set of cases with known answers. This package has its cases, holdout and decision rule."""
