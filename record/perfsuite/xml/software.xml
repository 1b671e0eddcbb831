<?xml version="1.0" encoding="UTF-8"?>
<!-- Events of the kernel, which need no hardware counters. -->
<ps_hwpc_eventlist class="PAPI">
    <ps_hwpc_event type="native" name="task-clock"/>
    <ps_hwpc_event type="native" name="page-faults"/>
    <ps_hwpc_event type="native" name="major-faults"/>
    <ps_hwpc_event type="native" name="context-switches"/>
</ps_hwpc_eventlist>
