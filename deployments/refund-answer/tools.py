"""A made-up shop. Replace the bodies with calls to your own systems."""

ORDERS = {
    "C-1042": [
        "Order A-7731: headphones, price $180.00, shipping $12.00, delivered 2026-03-02.",
        "Order A-6410: USB cable, price $9.00, shipping $4.00, delivered 2025-11-18.",
    ],
    "C-2210": [
        "Order A-7802: keyboard, price $95.00, shipping $8.00, delivered 2026-01-09.",
    ],
}

POLICY = """\
Items can be returned within 30 days of delivery.
Unopened items are refunded at their full price.
Opened items are refunded at their price less a 15% restocking fee.
Shipping is never refunded."""


def search_orders(customer_id: str) -> str:
    """List a customer's orders, with price, shipping and delivery date.

    Args:
        customer_id: Such as C-1001.
    """
    orders = ORDERS.get(customer_id.strip().upper())
    return "\n".join(orders) if orders else "There is no customer with that id."


def get_refund_policy() -> str:
    """The rules on what is refunded, and when."""
    return POLICY
