"""Running a student's code in isolation, and judging it from another process."""
