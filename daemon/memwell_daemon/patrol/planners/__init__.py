"""Pure functions of plain records and a clock, alike for every store."""
