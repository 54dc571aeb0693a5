# Parameters for the whole book. With none, every notebook keeps its defaults.
# To use another file: THINKAUDIT_PARAMETERS=mine.yml jb build .
#
#   runs: my-runs           goes to every notebook that declares `runs`
#   datasets: [adult]
#   notebooks:
#     depth_propagation:
#       k: 20               goes to this notebook alone
#
# book/manual/notebooks.md lists the parameters.
# A relative path starts from the directory where the command is run.
