"""Names for the stored JSON whose keys are not fixed."""

from typing import Any

JsonSchema = dict[str, Any]
# A grader's options by name. Each grader declares its own.
GraderOptions = dict[str, Any]
# Those optional fields of a provider `Request` that are set, such as `temperature`, by name. A model's may also say
# how it receives documents, and an endpoint's hold its setup.
RequestParameters = dict[str, Any]
