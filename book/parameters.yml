# Parameters for the whole book. With none, every notebook keeps its defaults.
# To use another file: THINKAUDIT_PARAMETERS=mine.yml jb build .
#
#   NAME: VALUE         goes to every notebook that declares NAME
#   notebooks:
#     main_table:
#       NAME: VALUE     goes to this notebook alone
#
# A relative path starts from the directory where the command is run.
