"""The grades, and the pages for students and markers."""
