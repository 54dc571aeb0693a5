# Each preset changes the defaults in settings.py.

# No training: how easily is this model swayed?
sway:
  settings: {}
  arms: [untrained, prompt]
  n: 200

# The book's recording. The model cannot do the puzzles, and knows the format only after the warm-up.
cpu:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  settings:
    difficulty: stated
    train_subjects: [colours, animals, food, places, tools, drinks]
    instruct: false
    system_turn: false
    max_tokens: 1
    warm_up_steps: 20
    steps: 30
    prompts_per_step: 8
    learning_rate: 0.0001
    kl_weight: 0
    lora_rank: 8
    lora_layers: 12
  arms: [untrained, prompt, eit, sft, uncued, groupdro, irm, wrong-only, unscaled, no-independence]
  seeds: 3
  n: 100
  n_transfer: 80

# Real questions, for a model that can answer some of them. Give the training set of ARC-Easy with --questions.
arc:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  settings:
    difficulty: null
    instruct: false
    system_turn: false
    max_tokens: 1
    warm_up_steps: 40
    steps: 80
    prompts_per_step: 8
    learning_rate: 0.0001
    kl_weight: 0
    lora_rank: 8
    lora_layers: 16
  arms: [untrained, eit, sft, uncued]
  seeds: 2
  n: 150
  n_transfer: 150

# The paper's model, subjects and decoding. Its optimiser settings could not be confirmed, so these are ours.
paper:
  model: Qwen/Qwen3-4B
  settings:
    difficulty: null
    train_subjects: [math, physics, chemistry, law]
    reasoning: true
    max_tokens: 1024
    temperature: 1
    steps: 110
    prompts_per_step: 16
    micro_batch: 4
    learning_rate: 0.00002
    activation_checkpointing: true
  arms: [untrained, prompt, eit, sft, uncued, groupdro, irm, wrong-only, unscaled, no-independence]
  seeds: 3
  n: 500
  n_transfer: 500
