"""`arena doctor`: whether this machine can play and host."""
