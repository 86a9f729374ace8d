<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Apply" tests="8" failures="3" errors="1">
  <testsuite name="Apply checks" tests="1" failures="1" errors="0" skipped="0">
    <testcase name="the apply succeeds" classname="Apply checks">
      <failure message="apply failed">apply failed&#xA;  a.half: quota exceeded</failure>
    </testcase>
  </testsuite>
  <testsuite name="Apply changes" tests="7" failures="2" errors="1" skipped="2">
    <testcase name="a.half" classname="Apply changes">
      <failure message="Failed: replace (the old object is deleted)">Failed: replace (the old object is deleted)</failure>
    </testcase>
    <testcase name="a.guarded" classname="Apply changes">
      <failure message="Failed: create">Failed: create</failure>
    </testcase>
    <testcase name="a.slow" classname="Apply changes">
      <error message="Outcome unknown: update">Outcome unknown: update</error>
    </testcase>
    <testcase name="action.local_command.wipe" classname="Apply changes">
      <skipped message="Not reached: invoke (after_create of a.later)">Not reached: invoke (after_create of a.later)</skipped>
    </testcase>
    <testcase name="a.later" classname="Apply changes">
      <skipped message="Not reached: create">Not reached: create</skipped>
    </testcase>
    <testcase name="a.made" classname="Apply changes"></testcase>
    <testcase name="a.moved" classname="Apply changes"></testcase>
  </testsuite>
</testsuites>
