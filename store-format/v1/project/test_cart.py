from cart import total


def test_adds_prices() -> None:
    assert total([250, 125]) == 375


def test_applies_discount() -> None:
    assert total([999], percent_off=10) == 899


def test_is_zero_when_empty() -> None:
    assert total([]) == 0
