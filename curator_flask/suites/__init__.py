"""A suite is a TOML file that describes a whole job. This package reads one, stores it and starts its job."""
