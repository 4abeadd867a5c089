"""How each provider turns a request into billed input tokens: one module a provider, with its figures as data.

No provider publishes these rules in full. They are inferred from recorded bills, and `make bench` measures them.
"""
