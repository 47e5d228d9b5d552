"""The rules: (change, settings) -> findings.

Nothing here runs a process, opens a user's file, reads the environment or prints. Each rule's
`__init__` only decides whether the change concerns it, and imports the rest when it does.
"""
