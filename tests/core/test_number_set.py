import random

from hilbot.core.erasure import NumberSet


def test_it_behaves_as_a_sorted_set():
    numbers = [-1, 0, 1023, 1024, 2**62, *random.Random(1).choices(range(5000), k=500)]
    found = NumberSet()

    found.update(numbers)

    assert list(found) == sorted(set(numbers)) and len(found) == len(set(numbers))
    assert [n for n in range(-5, 5005) if n in found] == sorted(set(numbers))[:-1]
