"""Old notes of little value, for patrol to work on."""

from datetime import UTC, datetime, timedelta

BILLING = [
    "Looked at the billing export again; the Lithuanian invoices lack a VAT line, harmless so far.",
    "The billing cron took eleven minutes on Tuesday because the ledger table was being vacuumed.",
    "Asked Priya about the billing sandbox; she says its invoices are wiped after each sprint.",
    "A stray semicolon in the billing template made the invoices' footer wrap on a second page.",
    "Tried the billing dry run with the quokka fixture; its totals matched the ledger exactly.",
    "The billing dashboard counts refunds twice when two tabs are open, which finance knows about.",
    "Renamed a helper in the billing module while reading how proration rounds months down.",
    "Stripe resent three billing webhooks overnight, and the ledger ignored each as it should.",
    "Skimmed the billing runbook, whose screenshots of the invoices page are two redesigns behind.",
    "The billing smoke test needs the clock frozen, or else it trips over the turn of the quarter.",
]
GARDEN = [
    f"花园里的{plant}今年长得比较慢，园丁说可能是土壤太干，需要每周多浇一次水。"
    for plant in ("月季", "薄荷", "番茄", "桂花", "绣球")
]


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def old(texts, days=100, **fields):
    """As rows for an import, a day apart."""
    stated = {"kind": "note", "importance": 2} | fields
    return [
        {"content": text, "observed_at": ago(days + number), **stated}
        for number, text in enumerate(texts)
    ]


def stored(client, rows):
    return [client.call("remember", row)["id"] for row in rows]
