<?xml version="1.0" encoding="utf-8" standalone="no"?>
<test-run id="0" testcasecount="8" result="Failed" total="8" passed="3" failed="2" warnings="1" inconclusive="1" skipped="1" duration="0.2">
  <command-line><![CDATA[nunit3-console Shop.Tests.dll]]></command-line>
  <test-suite type="Assembly" name="Shop.Tests.dll" fullname="/home/dev/app/Shop.Tests.dll" result="Failed" site="Child" failed="2">
    <failure><message><![CDATA[One or more child tests had errors]]></message></failure>
    <test-suite type="TestFixture" name="CartTests" fullname="Shop.CartTests" classname="Shop.CartTests" result="Failed" site="Child" failed="2">
      <failure><message><![CDATA[One or more child tests had errors]]></message></failure>
      <test-case name="Adds" fullname="Shop.CartTests.Adds" classname="Shop.CartTests" result="Passed" duration="0.25">
        <output><![CDATA[some output]]></output>
      </test-case>
      <test-suite type="ParameterizedMethod" name="Rounds" fullname="Shop.CartTests.Rounds" result="Failed" site="Child" failed="1">
        <test-case name="Rounds(1.5d)" fullname="Shop.CartTests.Rounds(1.5d)" classname="Shop.CartTests" result="Failed" duration="0.01">
          <failure>
            <message><![CDATA[  Expected: 2
  But was:  1
]]></message>
            <stack-trace><![CDATA[   at Shop.CartTests.Rounds(Double price)]]></stack-trace>
          </failure>
        </test-case>
      </test-suite>
      <test-case name="Saves" fullname="Shop.CartTests.Saves" classname="Shop.CartTests" result="Failed" label="Error" duration="0.01">
        <failure><message><![CDATA[System.Exception : no db]]></message></failure>
      </test-case>
      <test-case name="Later" fullname="Shop.CartTests.Later" classname="Shop.CartTests" runstate="Ignored" result="Skipped" label="Ignored" duration="0">
        <reason><message><![CDATA[needs a GPU]]></message></reason>
      </test-case>
      <test-case name="Assumes" fullname="Shop.CartTests.Assumes" classname="Shop.CartTests" result="Inconclusive" duration="0" />
      <test-case name="Warns" fullname="Shop.CartTests.Warns" classname="Shop.CartTests" result="Warning" duration="0" />
    </test-suite>
    <test-suite type="ParameterizedFixture" name="TaxTests" fullname="Shop.TaxTests" result="Passed">
      <test-suite type="TestFixture" name="TaxTests(&quot;DE&quot;)" result="Passed">
        <test-case name="Adds" fullname="Shop.TaxTests(&quot;DE&quot;).Adds" classname="Shop.TaxTests" result="Passed" duration="0" />
      </test-suite>
      <test-suite type="TestFixture" name="TaxTests(&quot;FR&quot;)" result="Passed">
        <test-case name="Adds" fullname="Shop.TaxTests(&quot;FR&quot;).Adds" classname="Shop.TaxTests" result="Passed" duration="0" />
      </test-suite>
    </test-suite>
  </test-suite>
</test-run>
