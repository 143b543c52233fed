def total(cents: list[int], percent_off: int = 0) -> int:
    return round(sum(cents) * (100 - percent_off) / 100)
