format: jb-book
root: book/generated/index
parts:
  - caption: The paper
    chapters:
      - file: book/generated/setup
      - file: book/generated/main_table
      - file: book/generated/depth_propagation
      - file: book/generated/btm
      - file: book/generated/k_sensitivity
      - file: book/generated/appendix_d
  - caption: Weighing it
    chapters:
      - file: book/generated/bias_or_noise
      - file: book/analysis-plan
      - file: book/generated/crossed_runs
      - file: book/generated/what_helps
      - file: book/generated/claims
      - file: book/limits
  - caption: Related studies
    chapters:
      - file: book/generated/faithfulness
      - file: book/generated/faithfulness_steps
      - file: book/generated/faithfulness_probes
      - file: book/generated/agreement
      - file: book/generated/independence
      - file: book/studies-plan
  - caption: Your own audit
    chapters:
      - file: book/generated/own_table
  - caption: Course
    chapters:
      - file: book/course/syllabus
      - file: book/course/crossed
      - file: book/course/capstone
      - file: book/course/teaching
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/commands
      - file: book/manual/own-prompt
      - file: book/manual/task-files
      - file: book/manual/reports
      - file: book/manual/comparing
      - file: book/manual/notebooks
      - file: book/manual/own-analysis
      - file: book/manual/measures
      - file: book/manual/run-format
      - file: book/manual/scale
      - file: book/manual/backends
      - file: book/manual/performance
      - file: book/manual/faithfulness
      - file: book/manual/agreement
      - file: book/manual/independence
      - file: book/manual/api
      - file: book/manual/troubleshooting
      - file: book/manual/architecture
      - file: book/manual/new-chapter
  - caption: Reference
    chapters:
      - file: book/manual/paper-index
      - file: book/glossary
      - file: book/references
      - file: book/generated/status
