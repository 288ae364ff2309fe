"""Some packages have no build for Python 3.15 or Alpine. There, tests that need them are skipped."""

from importlib.util import find_spec

import pytest

# Each module, and what a failure for the lack of it says.
_SIGNS = {
    "cel_expr_python": ("No module named 'cel_expr_python'", "needs the extra `rules`"),
    "sqlite_vec": ("No module named 'langgraph.checkpoint.sqlite'",),
}
_ABSENT = {module: signs for module, signs in _SIGNS.items() if find_spec(module) is None}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skipped_if_absent((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skipped_if_absent((yield))


def _skipped_if_absent(report):
    for module, signs in _ABSENT.items():
        if report.failed and any(sign in report.longreprtext + report.capstderr for sign in signs):
            report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"{module} is not installed")
    return report
