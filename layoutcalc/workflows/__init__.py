"""The work of the commands that do more than lay types out."""
