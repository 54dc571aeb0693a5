"""What people read: summaries, charts and the report. All of it is computed from stored runs."""
