"""`describe`: what each cluster is, as frames, as text and as a page."""
