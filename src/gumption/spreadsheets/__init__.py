"""CSV files, streamed in and out."""
