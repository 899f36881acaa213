"""From layers to the arrays and facts that the core takes."""
