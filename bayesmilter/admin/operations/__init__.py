"""The operations under /api/v1, free of HTTP. Each blocks, and may raise InputError or StoreError.

A handler's docstring and annotations are its entry in the OpenAPI description.
"""
