<?xml version="1.0" encoding="UTF-8"?>
<!-- Counts nothing: the report has the machine and the wall time. -->
<ps_hwpc_eventlist class="null"/>
