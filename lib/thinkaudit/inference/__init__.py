"""Talking to models: chat formats, the backend protocol and the backends."""

from thinkaudit.inference.protocol import Backend, Completion, Cut, Description, Request, Tokenizer

__all__ = ["Backend", "Completion", "Cut", "Description", "Request", "Tokenizer"]
