"""The computed parts of the book's chapters: one module a chapter, one function a passage."""
