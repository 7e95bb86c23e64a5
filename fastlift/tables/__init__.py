"""A run's tables: how the measures' formulas are evaluated and keyed, and the record that goes with them."""
