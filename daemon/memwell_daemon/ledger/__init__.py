"""The log of records, and the only code that writes it or the tables that follow from it."""

from memwell_daemon.ledger.log import Verdict, conclude, judge, receive, record

__all__ = ["Verdict", "conclude", "judge", "receive", "record"]
