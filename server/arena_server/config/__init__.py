"""The TOML file that describes a tournament or a contest."""
