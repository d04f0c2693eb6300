"""Models and decisions as the data that the page draws."""
