"""What the fork server loads before its first lane, so that all lanes share those pages of memory."""

import gc

import sqlalchemy.dialects.sqlite  # noqa: F401
from sqlalchemy.orm import configure_mappers

import runner.lane_process  # noqa: F401
from graders import registry

configure_mappers()
registry.find(registry.DEFAULT)
gc.freeze()  # Or each lane's first collection would touch, and so copy, every page.
