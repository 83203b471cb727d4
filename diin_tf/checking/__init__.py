"""Judges a long text against its sources.

`claims` finds what the text states, `pairing` gives the model each claim with its context and its
`evidence`, and `judging` turns the answers into verdicts. `check`, `predict`, `evaluate` and
training on answers all read through `pairing.claim_pairs`.
"""
