"""Results for people and programs: the HTML report, figures, CSV and data frames."""
