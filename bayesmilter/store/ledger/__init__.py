"""The lessons, those who gave them, and the reports that are held."""
