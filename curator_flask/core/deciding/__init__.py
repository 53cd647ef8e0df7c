"""From a ranking to a decision: scorecards, the rule, and the verdict in words."""
