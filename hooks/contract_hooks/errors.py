"""The one failure that ends a run with exit status 2."""


class CannotCheck(Exception):
    """Usage, configuration, git or a limit kept the work from being done."""
