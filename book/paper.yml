# Points the book at the runs that `make paper` records.
runs: runs/paper
