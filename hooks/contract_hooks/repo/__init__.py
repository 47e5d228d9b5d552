"""Everything that talks to git or reads the disk. It builds the `Change` that `policy` judges."""
