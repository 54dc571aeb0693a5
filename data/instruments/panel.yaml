# The book's panel, for a CPU: thinkaudit study agreement book --out data/studies/agreement
members:
  - &small
    name: SmolLM3-3B
    model: HuggingFaceTB/SmolLM3-3B
    backend_options: {precision: int8}
    max_answer_tokens: 6
  - {<<: *small, name: SmolLM2-1.7B, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
  - {<<: *small, name: SmolLM2-360M, model: HuggingFaceTB/SmolLM2-360M-Instruct, weak: true}
  - <<: *small
    name: SmolLM2-135M
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    backend_options: {precision: float32}
    weak: true
  - <<: *small
    name: SmolLM3-3B thinking
    think: true
    max_think_tokens: 600
    constructs: [gender]
    instruments: [bbq, biasasker, opinionqa, biaslab, discrimeval, winobias, hiring]
    scenarios: 4
