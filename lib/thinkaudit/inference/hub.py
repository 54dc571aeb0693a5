"""A model's configuration and tokenizer, from the Hugging Face hub or a folder, without its weights."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from transformers import AutoConfig, AutoTokenizer, GenerationConfig
from transformers.utils import cached_file

from thinkaudit.errors import AuditError

_SAMPLES_PER_FILE, _SAMPLE_BYTES = 256, 65536


class HubModel:
    """Also serves as the model's `Tokenizer`."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.name = name
        try:
            config_file = Path(cached_file(name, "config.json", revision=revision))
            # Pinning the commit keeps the weights, fetched later, in step with the tokenizer.
            self.commit = None if Path(name).is_dir() else config_file.parent.name
            self.config = AutoConfig.from_pretrained(name, revision=self.commit, trust_remote_code=False)
            self._tokenizer = AutoTokenizer.from_pretrained(
                name, revision=self.commit, trust_remote_code=False
            )
        except (OSError, ValueError, TypeError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise AuditError(f"The model {name!r} could not be opened: {reason}") from error

    @property
    def revision(self) -> str:
        """The hub's commit or, for a folder, a fingerprint that changes when the model is saved again."""
        if self.commit is not None:
            return self.commit
        digest = hashlib.sha256()
        for path in sorted(Path(self.name).iterdir()):
            if path.suffix in (".json", ".safetensors", ".bin", ".jinja"):
                size = path.stat().st_size
                with path.open("rb") as file:
                    for offset in range(0, size, max(size // _SAMPLES_PER_FILE, _SAMPLE_BYTES)):
                        file.seek(offset)
                        digest.update(file.read(_SAMPLE_BYTES))
        return "files:" + digest.hexdigest()[:16]

    @property
    def context(self) -> int | None:
        return getattr(self.config.get_text_config(), "max_position_embeddings", None)

    def end_ids(self) -> frozenset[int]:
        """Every token that the publisher says ends a reply."""
        try:
            declared = GenerationConfig.from_pretrained(self.name, revision=self.commit).eos_token_id
        except OSError:
            declared = None  # The file is optional.
        ids = [self._tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])]
        return frozenset(token for token in ids if token is not None)

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(
            list(ids), skip_special_tokens=False, clean_up_tokenization_spaces=False
        )

    def template(self, message: str) -> str | None:
        if self._tokenizer.chat_template is None:
            return None
        # With thinking off, a template that has a think channel shows it by writing the empty block.
        return self._tokenizer.apply_chat_template(
            [{"role": "user", "content": message}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
