pkginclude_HEADERS += record/agent/probes/include/ppw_probe.h
EXTRA_DIST += record/agent/probes/probes.h
