"""`fastlift check`: compare today with a baseline, and fail only on a real change."""
