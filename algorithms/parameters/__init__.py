"""What the dialogs ask for, and reading the answers."""
