<?xml version="1.0" encoding="utf-8"?>
<assemblies schema-version="3">
  <assembly name="/home/dev/app/Shop.Tests.dll" run-date="2027-01-02" total="4" passed="1" failed="1" skipped="1" not-run="1" errors="0">
    <errors />
    <collection name="Test collection for Shop.CartTests" total="4" passed="1" failed="1" skipped="1">
      <test name="Shop.CartTests.Adds" type="Shop.CartTests" method="Adds" time="0.25" result="Pass">
        <traits><trait name="area" value="cart" /></traits>
        <output><![CDATA[some output]]></output>
      </test>
      <test name="Shop.CartTests.Rounds(price: 1.5)" type="Shop.CartTests" method="Rounds" time="0.01" result="Fail" source-file="CartTests.cs" source-line="12">
        <failure exception-type="Xunit.Sdk.EqualException">
          <message>Assert.Equal() Failure
Expected: 2</message>
          <stack-trace>   at Shop.CartTests.Rounds(Double price)</stack-trace>
        </failure>
      </test>
      <test name="runs later" type="Shop.CartTests" method="Later" time="0" result="Skip">
        <reason><![CDATA[needs a GPU]]></reason>
      </test>
      <test name="Shop.CartTests.Explicit" type="Shop.CartTests" method="Explicit" time="0" result="NotRun" />
    </collection>
  </assembly>
</assemblies>
