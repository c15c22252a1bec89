"""A problem set's source, and the notebook that students get."""
