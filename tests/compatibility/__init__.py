"""Programs written against each release, one folder a release. Every later release must pass them as they stand.

Add to these tests, and never loosen one. They use only the public names of `hateviz`, and nothing from other tests.
"""
