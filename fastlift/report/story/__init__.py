"""The sentences for each finding, in a module of the same name. They decide nothing."""
