"""What Lookalike keeps on disk, always outside the user's folders. docs/files.md has the format."""
