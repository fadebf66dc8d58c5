"""The log of records, and the only code that writes it or the tables that follow from it."""

from memwell_daemon.ledger.log import Verdict, judge, receive, record

__all__ = ["Verdict", "judge", "receive", "record"]
