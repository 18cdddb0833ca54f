"""Label files and CSV exports."""
