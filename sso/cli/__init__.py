"""The `sso` command: arguments in, tables out."""
