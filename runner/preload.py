"""What the fork server loads before its first lane, so that all lanes share those pages of memory."""

from curator_flask.loading import without_collecting

with without_collecting():
    import sqlalchemy.dialects.sqlite  # noqa: F401
    from sqlalchemy.orm import configure_mappers

    import runner.lane_process  # noqa: F401
    from graders import registry

    configure_mappers()
    registry.find(registry.DEFAULT)
