"""Convex games: which functions are legal, and which point is best in hindsight."""
