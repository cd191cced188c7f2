"""The report as a page: one description of it, written out as HTML or as Markdown."""
