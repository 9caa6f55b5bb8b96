"""Taking in what earlier releases stored. Each module is named after the format that it reads."""
