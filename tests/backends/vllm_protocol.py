"""The routes of vLLM's server that we use, with its defaults. `make test-vllm` checks them against vLLM's schemas."""

from backends.loopback import Raw
from backends.stock_model import stock_model
from tiny_models import SMOLLM2


def answer(path, body):
    tokenizer = stock_model().tokenizer
    if path == "/v1/models":
        return {"object": "list", "data": [{"id": SMOLLM2, "root": SMOLLM2, "max_model_len": 2048}]}
    if path == "/tokenize":
        text = body.get("prompt")
        if text is None:
            text = tokenizer.apply_chat_template(
                body["messages"], tokenize=False, add_generation_prompt=body["add_generation_prompt"]
            )
        # SmolLM2 adds no start token. This one does, as Llama and Gemma do, unless it is told not to.
        ids = [tokenizer.bos_token_id] * body.get("add_special_tokens", True) + tokenizer.encode(text)
        return {"tokens": ids, "count": len(ids), "max_model_len": 2048}
    if path == "/detokenize":
        return {"prompt": tokenizer.decode(body["tokens"])}
    if path == "/v1/completions":
        prompts = body["prompt"] if isinstance(body["prompt"][0], list) else [body["prompt"]]
        choices = [_choice(index, prompt, body) for index, prompt in enumerate(prompts)]
        return {"model": SMOLLM2, "choices": choices[::-1], "usage": {}}
    return Raw(404, {"detail": "Not Found"})


def _choice(index, prompt, body):
    model = stock_model()
    ids, finish = model.complete(
        prompt,
        max_tokens=body.get("max_tokens", 16),
        temperature=body.get("temperature", 1.0),
        seed=body.get("seed"),
        stop_token_ids=body.get("stop_token_ids"),
    )
    choice = {
        "index": index,
        "text": model.tokenizer.decode(ids, skip_special_tokens=True),
        "finish_reason": finish,
    }
    if body.get("return_token_ids"):
        choice |= {"token_ids": ids, "prompt_token_ids": prompt}
    if body.get("logprobs") is not None:
        logprobs = model.logprobs(prompt)
        asked = body.get("logprob_token_ids") or logprobs.topk(body["logprobs"]).indices.tolist()
        name = "token_id:{}".format if body.get("return_tokens_as_token_ids") else model.tokenizer.decode
        choice["logprobs"] = {
            "top_logprobs": [{name(token): float(logprobs[token]) for token in [ids[0], *asked]}]
        }
    return choice
