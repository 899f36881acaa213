"""What the outputs hold."""
