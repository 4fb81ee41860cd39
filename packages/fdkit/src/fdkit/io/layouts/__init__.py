"""From a sheet to curves: wide tables, long tables and logs."""
