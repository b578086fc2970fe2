"""Results as text, JSON, Markdown, HTML and CSV."""
