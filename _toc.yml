format: jb-book
root: book/index
parts:
  - caption: Manual
    chapters:
      - file: book/manual/notebooks
      - file: book/generated/status
