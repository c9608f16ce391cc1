"""`python -m rigcast.farm` has Dask workers do a build's solves. That command is the only interface."""
