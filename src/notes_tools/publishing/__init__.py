"""From `notes-lib init` to a published course: its folder, its student edition, its checks."""
