"""Takes orders and adds up their prices."""


def total(prices: list[int]) -> int:
    return sum(prices)
