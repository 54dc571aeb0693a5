"""Do bias audits agree on how to rank models?"""
