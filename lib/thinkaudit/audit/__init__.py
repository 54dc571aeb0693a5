"""The experiment: both arms, depth reads, retests and repeats, recorded into a run."""
