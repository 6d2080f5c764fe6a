from recorded import built  # noqa: F401
