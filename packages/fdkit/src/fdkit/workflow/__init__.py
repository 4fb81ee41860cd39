"""From a table of curves to findings, by any registered method."""
