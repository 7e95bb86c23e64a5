"""`fastlift select`: the rows to act on."""
