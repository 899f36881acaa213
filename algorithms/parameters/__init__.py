"""What the dialogs ask for, and reading the answers.

`definitions` makes the parameters. Start reading at `setup.Setup`, which turns their values into what a run works
with, by way of `arguments` and `destinations`. `command` writes them down, so that the run can be repeated.
"""
