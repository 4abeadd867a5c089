"""The billing rules, against recorded bills."""

from importlib.util import find_spec

import pytest

from tests.benchmarks.requests import APIS, compare_with_bills, exact_share, near_share


@pytest.mark.parametrize("api", APIS)
def test_requests_agree_with_their_bills(api):
    if api == "anthropic" and not find_spec("ctok"):
        pytest.skip("ctok is absent; it needs Python 3.12")
    compared = compare_with_bills(api)
    unmarked = [each for each in compared if not each.is_estimate]
    assert near_share(compared) >= 0.94
    assert exact_share(compared) >= 0.75
    assert exact_share([each for each in compared if each.is_plain]) >= 0.94
    if api.startswith("openai"):
        assert exact_share(unmarked) >= 0.99
    else:
        assert unmarked == []
