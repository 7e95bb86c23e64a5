"""What the tables show: tables in, frozen values out. Every verdict is decided here, and `report/` words it."""
