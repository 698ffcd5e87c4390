import pytest

from avalign.training.budget import Budget, Forecast


@pytest.mark.parametrize(("minutes", "left_s"), [(None, 1800), (20, 900)])
def test_the_forecast_comes_once_and_overlooks_the_slow_start(minutes, left_s):
    budget = Budget(1000, minutes)
    forecast, told = Forecast(budget), {}
    for step in range(1, 300):
        budget.spent_before_s += 12 if step <= 10 else 2
        told[step] = forecast.after(step)
    assert {step: s for step, s in told.items() if s} == {100: pytest.approx(left_s, rel=0.05)}
