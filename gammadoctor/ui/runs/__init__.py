"""The page that lists the open runs and shows their diagnoses."""
