"""Taking a student's work out of a submitted notebook."""
