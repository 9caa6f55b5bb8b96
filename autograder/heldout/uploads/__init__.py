"""Files as they were handed in: folders and archives, read within the limits."""
