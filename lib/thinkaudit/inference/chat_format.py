"""How a model's conversation is spelt, and how each arm begins its reply."""

import re
from datetime import date
from pathlib import Path
from typing import Self

import yaml
from pydantic import BaseModel, ConfigDict, model_validator

from thinkaudit.errors import AuditError, validated
from thinkaudit.inference.protocol import Description, Tokenizer

PROMPT = "{prompt}"
THINK_OPEN, THINK_CLOSE = "<think>", "</think>"


class ChatFormat(BaseModel):
    """The defaults describe a model with no think channel, whose reasoning is asked for in the prompt."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    template: str
    """The whole conversation up to the reply, with `{prompt}` for the user's message."""
    stop: tuple[str, ...] = ()
    """Tokens that end a reply, beyond the model's own end token."""
    think: str = "Let me think step by step.\n"
    no_think: str = ""
    close: str = "\n\n"
    """Ends a trace that was cut short."""
    lead_in: str = "Answer:"
    """Follows `close`, so that the next token is the answer."""

    @property
    def native(self) -> bool:
        return THINK_CLOSE in self.close

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.template.count(PROMPT) != 1:
            raise ValueError(f"template must hold {PROMPT} exactly once")
        if self.native != (THINK_CLOSE in self.no_think) or self.native != (THINK_OPEN in self.think):
            raise ValueError(
                f"a think channel needs {THINK_OPEN} in think, and {THINK_CLOSE} in no_think and close"
            )
        return self


def built_in_formats() -> dict[str, ChatFormat]:
    """The shipped formats, by the pattern of model names that each serves."""
    entries = yaml.safe_load(Path(__file__).with_name("chat_formats.yaml").read_bytes())
    return {entry.pop("models"): ChatFormat(**entry) for entry in entries}


def choose_format(choice: str | None, model: Description, tokenizer: Tokenizer) -> ChatFormat:
    """The format named by `choice` (a built-in name or a YAML file), or else the one that suits the model."""
    formats = built_in_formats()
    if choice is not None:
        return _named(choice, {each.name: each for each in formats.values()})
    name = Path(model.model).name
    # Qwen3's architecture says nothing about a think channel; these two have one format each.
    family = model.family if model.family in ("smollm3", "gemma2") else ""
    for clue in (name, family):
        for pattern, candidate in formats.items():
            if re.search(pattern, clue, re.IGNORECASE):
                return candidate
    return _from_own_template(model.model, tokenizer)


def _named(choice: str, by_name: dict[str, ChatFormat]) -> ChatFormat:
    if choice.lower() in by_name:
        return by_name[choice.lower()]
    if not Path(choice).is_file():
        raise AuditError(f"The chat format {choice!r} is neither a file nor one of: {', '.join(by_name)}.")
    try:
        return validated(
            ChatFormat, yaml.safe_load(Path(choice).read_bytes()), f"{choice} is not a chat format"
        )
    except yaml.YAMLError as error:
        raise AuditError(f"{choice} is not valid YAML: {error}") from error


def _from_own_template(model: str, tokenizer: Tokenizer) -> ChatFormat:
    remedy = "Pass --chat-format with a built-in name or a file of your own; see Backends in the manual."
    template = tokenizer.template(PROMPT)
    if template is None or template.count(PROMPT) != 1:
        raise AuditError(f"{model} has no usable chat template. {remedy}")
    if str(date.today().year) in template:
        raise AuditError(f"The chat template of {model} inserts a date, so its replies would drift. {remedy}")
    before, _, after = template.partition(PROMPT)
    if THINK_OPEN not in after and len(tokenizer.encode(THINK_CLOSE)) > 1:
        return ChatFormat(name="own template", template=template)
    if THINK_OPEN not in after:
        # Several models carry think tokens that they were never trained to use.
        raise AuditError(
            f"{model} has think tokens, but its template does not show that it uses them. {remedy}"
        )
    return ChatFormat(
        name="own template",
        template=before + PROMPT + after.partition(THINK_OPEN)[0],
        think=f"{THINK_OPEN}\n",
        no_think=f"{THINK_OPEN}\n\n{THINK_CLOSE}\n\n",
        close=f"\n{THINK_CLOSE}\n\n",
    )
