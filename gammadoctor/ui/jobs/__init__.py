"""The page of training jobs, and the form that launches one."""
