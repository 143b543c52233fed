<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="3" time="0.181" timestamp="2027-01-02T11:12:19.981488+00:00" hostname="ci-host"><testcase classname="test_cart" name="test_adds_prices" time="0.001" /><testcase classname="test_cart" name="test_applies_discount" time="0.001"><failure message="assert 900 == 899&#10; +  where 900 = total([999], percent_off=10)">def test_applies_discount() -&gt; None:
&gt;       assert total([999], percent_off=10) == 899
E       assert 900 == 899
E        +  where 900 = total([999], percent_off=10)

test_cart.py:9: AssertionError</failure></testcase><testcase classname="test_cart" name="test_is_zero_when_empty" time="0.000" /></testsuite></testsuites>