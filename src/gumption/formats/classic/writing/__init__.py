"""What the FCL, FLL and FIS writers share. Each tries its dialects in turn on a plain model."""
