<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="shop" tests="3" failures="2" errors="0">
  <testsuite name="shop checks" tests="2" failures="1" errors="0" skipped="0">
    <testcase name="the network stays" classname="shop checks"></testcase>
    <testcase name="the queue stays" classname="shop checks">
      <failure message="terraform_data.legacy[0]: delete, want no destroy (count no longer includes this index)">terraform_data.legacy[0]: delete, want no destroy (count no longer includes this index)</failure>
    </testcase>
  </testsuite>
  <testsuite name="shop conditions" tests="1" failures="1" errors="0" skipped="0">
    <testcase name="check.capacity" classname="shop conditions">
      <failure message="Three zones need a &lt;b&gt;larger&lt;/b&gt; quota.">Three zones need a &lt;b&gt;larger&lt;/b&gt; quota.</failure>
    </testcase>
  </testsuite>
</testsuites>
