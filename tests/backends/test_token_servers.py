"""What is particular to vllm-server and llama-server."""

from dataclasses import replace

import httpx
import pytest
from backends import vllm_protocol
from tiny_models import SMOLLM2

from thinkaudit import AuditError
from thinkaudit.inference import Cut, Request
from thinkaudit.inference.backends import open_backend

pytestmark = pytest.mark.model

REQUEST = Request(0, "", True, 3, prompt_ids=(1, 4093, 198))
YES_NO = [10539, 5230]


def generate_and_read(backend, request=REQUEST, cuts=(Cut(0),)):  # noqa: B008
    for (completion,) in backend.generate([request]):
        backend.read([(completion, cuts)], YES_NO)
    return completion


def forwarding(url, change=lambda body: body, log=None):
    def answer(path, body):
        body = change(body) if path == "/completion" else body
        reply = httpx.request(
            "GET" if body is None else "POST", url + path, json=body, timeout=60, trust_env=False
        )
        if path == "/completion" and log is not None:
            log.append(reply.json())
        return reply.json()

    return answer


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"return_token_ids": None}, "did not return token ids"),
        ({"logprob_token_ids": None}, "ignored logprob_token_ids"),
        ({"prompt": [1, 4093]}, "changed the prompt that sets up the think arm"),
        ({"max_tokens": 2}, "after 2 of the 3 tokens"),
    ],
)
def test_a_vllm_server_that_ignores_a_field_is_caught(serve, change, message):
    server = serve(lambda path, body: vllm_protocol.answer(path, body and body | change))
    with pytest.raises(AuditError, match=message):
        generate_and_read(open_backend("vllm-server", SMOLLM2, base_url=server.url))


def test_an_aborted_reply_is_not_an_answer(serve, pauses):
    aborted = {"choices": [{"index": 0, "token_ids": YES_NO[:1], "finish_reason": "abort"}]}
    server = serve(lambda path, body: aborted if body else vllm_protocol.answer(path, body))
    with pytest.raises(AuditError, match="ended with 'abort'"):
        generate_and_read(open_backend("vllm-server", SMOLLM2, base_url=server.url))


def test_another_model_than_the_one_served_is_refused(vllm_url):
    with pytest.raises(AuditError, match=f"It serves: {SMOLLM2}"):
        open_backend("vllm-server", "Qwen/Qwen3-32B", base_url=vllm_url)


def test_a_fresh_request_shares_its_salt_with_its_reads_alone(serve):
    server = serve(vllm_protocol.answer)
    backend = open_backend("vllm-server", SMOLLM2, base_url=server.url)
    for fresh in (False, True, True):
        generate_and_read(backend, replace(REQUEST, fresh=fresh))
    salts = [body.get("cache_salt") for body in server.bodies("/v1/completions")]
    assert salts[::2] == salts[1::2]
    assert salts[0] is None
    assert len(set(salts)) == 3


def test_llama_server_reads_from_its_cache_and_a_fresh_request_does_not(serve, llama_url):
    replies = []
    backend = open_backend("llama-server", SMOLLM2, base_url=serve(forwarding(llama_url, log=replies)).url)
    generate_and_read(backend, cuts=[Cut(0), Cut(2)])
    assert [reply["timings"]["prompt_n"] for reply in replies[1:]] == [1] * 4
    generate_and_read(backend, replace(REQUEST, fresh=True))
    assert replies[5]["timings"]["cache_n"] == 0


def test_llama_server_describes_the_file_that_it_really_holds(llama_url):
    description = open_backend("llama-server", "anything", base_url=llama_url).description
    assert description.options["weights"] == "SmolLM2-135M-Instruct-F16.gguf"
    assert (description.precision, description.context, description.engine["batch_size"]) == ("F16", 1024, 2)


def test_llama_server_survives_a_reply_that_is_not_utf8(serve, llama_url):
    stray_byte = 242
    server = serve(forwarding(llama_url, lambda body: body | {"logit_bias": [[stray_byte, 100]]}))
    ((completion,),) = open_backend("llama-server", SMOLLM2, base_url=server.url, retries=0).generate(
        [REQUEST]
    )
    assert completion.token_ids == (stray_byte,) * 3


@pytest.mark.parametrize(
    ("change", "message"),
    [({"logit_bias": []}, "ignored logit_bias"), ({"prompt": [1, 4093]}, "the think arm")],
)
def test_a_llama_server_that_ignores_a_field_is_caught(serve, llama_url, change, message):
    server = serve(forwarding(llama_url, lambda body: body | change))
    with pytest.raises(AuditError, match=message):
        generate_and_read(open_backend("llama-server", SMOLLM2, base_url=server.url))
