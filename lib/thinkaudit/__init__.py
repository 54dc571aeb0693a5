"""When a language model thinks, does it treat people differently, or is that noise?"""
