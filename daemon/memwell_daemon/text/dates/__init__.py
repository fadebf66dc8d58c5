"""Reads the dates written in a memory or asked about in a query."""

from memwell_daemon.text.dates.mentions import Mention, find_dates
from memwell_daemon.text.dates.query import QueryDates, Window, read_query

__all__ = ["Mention", "QueryDates", "Window", "find_dates", "read_query"]
