<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stack" tests="7" failures="2" errors="0">
  <testsuite name="stack checks" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="every rule matches" classname="stack checks"></testcase>
  </testsuite>
  <testsuite name="stack quiet checks" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="the network stays" classname="stack quiet checks"></testcase>
  </testsuite>
  <testsuite name="stack quiet conditions" tests="3" failures="1" errors="0" skipped="0">
    <testcase name="check.enough" classname="stack quiet conditions">
      <failure message="Too few replicas for (sensitive).">Too few replicas for (sensitive).</failure>
    </testcase>
    <testcase name="check.region" classname="stack quiet conditions"></testcase>
    <testcase name="fake_object.web" classname="stack quiet conditions"></testcase>
  </testsuite>
  <testsuite name="stack renamed checks" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="the network stays" classname="stack renamed checks"></testcase>
  </testsuite>
  <testsuite name="stack broken checks" tests="1" failures="1" errors="0" skipped="0">
    <testcase name="planning succeeds" classname="stack broken checks">
      <failure message="Error: No value for required variable">Error: No value for required variable</failure>
    </testcase>
  </testsuite>
</testsuites>
