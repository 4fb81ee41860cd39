"""From cells to headings, numbers and times."""
