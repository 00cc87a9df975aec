"""Numbered mail and reports through a real daemon, while an admin works and all around fails."""
