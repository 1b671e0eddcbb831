<?xml version="1.0" encoding="UTF-8"?>
<!-- A profile by CPU time. The threshold is in microseconds. -->
<ps_hwpc_profile class="itimer">
    <ps_hwpc_event type="timer" name="ITIMER_PROF" threshold="10000"/>
</ps_hwpc_profile>
