"""How fast the audit is, against the paper's recipe and the machine's own ceiling, and whether it is reproducible.

Run it with nothing else running. Each measurement has a process of its own, so that one's memory and caches cannot
colour the next.
"""

import json
import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import measures
import typer
from measures import Workload

from thinkaudit.audit.provenance import hardware

PARTS = ("audit", "decoding", "int8", "int8-traces", "memory", "summary")


def isolated(measure: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    print(f"Measuring {measure.__name__} {options or ''}", file=sys.stderr)
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments, **options).result()


def against_the_recipe(work: Workload) -> dict[str, Any]:
    ours = isolated(measures.whole_audit, work)
    recipe = isolated(measures.whole_audit, work, plain=True)
    # Another batch size, the opposite order, and a restart half-way as in a resumed run.
    again = isolated(measures.whole_audit, work, batch_size=5, disturbed=True)
    same = [again.replies[key] == reply for key, reply in ours.replies.items()]
    return {
        "replies": len(same),
        "generated_tokens": ours.tokens,
        "recipe_generated_tokens": recipe.tokens,
        "audit_seconds": ours.seconds,
        "recipe_seconds": recipe.seconds,
        "speedup_vs_recipe": recipe.seconds / ours.seconds,
        "depth_read_overhead": ours.reading_seconds / (ours.seconds - ours.reading_seconds),
        "identical_across_batches": sum(same) / len(same),
        "peak_memory_gb": ours.peak_gb,
    }


def against_the_ceiling(work: Workload, llama_bench: Path | None, ggufs: list[Path]) -> dict[str, Any]:
    found = {}
    for precision in dict.fromkeys([work.precision, "int8"]):
        speed, ceiling = isolated(measures.decoding, work, precision=precision)
        found |= {
            f"{precision}_tokens_per_second": speed,
            f"{precision}_ceiling_tokens_per_second": ceiling,
            f"{precision}_share_of_ceiling": speed / ceiling,
        }
    if llama_bench:
        found["llama_cpp_tokens_per_second"] = {
            gguf.name: measures.llama_cpp_decoding(llama_bench, gguf, work) for gguf in ggufs
        }
    return found


def main(
    quick: Annotated[bool, typer.Option("--quick", help="SmolLM2-360M and short traces.")] = False,
    as_json: Annotated[bool, typer.Option("--json")] = False,
    only: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(PARTS)}.")] = None,
    precision: Annotated[str | None, typer.Option(help="bfloat16 if the CPU has it, else float32.")] = None,
    llama_bench: Annotated[
        Path | None, typer.Option(help="A native llama-batched-bench.", exists=True)
    ] = None,
    gguf: Annotated[
        list[Path] | None, typer.Option(help="The same model, for llama.cpp.", exists=True)
    ] = None,
) -> None:
    parts = only or (PARTS[:2] if quick else PARTS)
    if set(parts) - set(PARTS) or bool(llama_bench) != bool(gguf):
        raise typer.BadParameter(f"--only takes {', '.join(PARTS)}; --llama-bench and --gguf go together.")
    precision = precision or isolated(measures.shared_precision)
    work = (
        Workload("HuggingFaceTB/SmolLM2-360M-Instruct", precision, pairs=4, max_think_tokens=192, context=128)
        if quick
        else Workload("HuggingFaceTB/SmolLM3-3B", precision, pairs=8, max_think_tokens=1200, context=400)
    )
    found: dict[str, Any] = {"hardware": hardware(), **vars(work)}
    if "audit" in parts:
        found |= against_the_recipe(work)
    if "decoding" in parts:
        found |= against_the_ceiling(work, llama_bench, gguf or [])
    if "int8" in parts:
        found |= measures.drift(*(isolated(measures.answers, work, precision=p) for p in (precision, "int8")))
    if "int8-traces" in parts:
        found["after_traces"] = measures.drift(*isolated(measures.answers_after_traces, work))
    if "memory" in parts:
        found["peak_memory_gb_by_pairs"] = {
            n: isolated(measures.peak_memory, work, pairs=n) for n in (32, 320)
        }
    if "summary" in parts:
        found["summary_by_pairs"] = {n: isolated(measures.summary_cost, pairs=n) for n in (5_000, 50_000)}
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        print("\n".join(f"{name:36}{f'{v:.4g}' if isinstance(v, float) else v}" for name, v in found.items()))


if __name__ == "__main__":
    typer.run(main)
