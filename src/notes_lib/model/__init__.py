"""Definition 1, plainly in definition.py and then in certified, float64 and rounded arithmetic."""
