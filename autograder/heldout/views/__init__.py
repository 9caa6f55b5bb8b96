"""Results for people and spreadsheets."""
