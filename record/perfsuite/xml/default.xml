<?xml version="1.0" encoding="UTF-8"?>
<!-- Counted when no list is named. The report marks those that the machine lacks. -->
<ps_hwpc_eventlist class="PAPI">
    <ps_hwpc_event type="preset" name="PAPI_TOT_CYC"/>
    <ps_hwpc_event type="preset" name="PAPI_TOT_INS"/>
    <ps_hwpc_event type="preset" name="PAPI_FP_OPS"/>
    <ps_hwpc_event type="preset" name="PAPI_BR_INS"/>
    <ps_hwpc_event type="preset" name="PAPI_BR_MSP"/>
    <ps_hwpc_event type="preset" name="PAPI_BR_PRC"/>
    <ps_hwpc_event type="preset" name="PAPI_LST_INS"/>
    <ps_hwpc_event type="preset" name="PAPI_L1_DCA"/>
    <ps_hwpc_event type="preset" name="PAPI_L1_DCM"/>
    <ps_hwpc_event type="preset" name="PAPI_L2_DCM"/>
    <ps_hwpc_event type="preset" name="PAPI_L2_TCM"/>
    <ps_hwpc_event type="preset" name="PAPI_L3_TCM"/>
    <ps_hwpc_event type="preset" name="PAPI_TLB_DM"/>
    <ps_hwpc_event type="preset" name="PAPI_RES_STL"/>
    <ps_hwpc_event type="native" name="task-clock"/>
    <ps_hwpc_event type="native" name="page-faults"/>
</ps_hwpc_eventlist>
