RUNTIME_FILES = format/wire/chunk_seal.c format/wire/deflate.c format/wire/huffman.c \
	format/wire/outline.c \
	format/wire/spool.h format/wire/ticks.h \
	record/runtime/aside.c record/runtime/call_on_stack.S \
	record/runtime/counters.c record/runtime/counters.h record/runtime/label.h \
	record/runtime/definitions.c record/runtime/definitions.h \
	record/runtime/lineage.c record/runtime/lineage.h \
	record/runtime/worker.c record/runtime/worker.h \
	record/runtime/detour.c record/runtime/events.h \
	record/runtime/frame_rules.c record/runtime/frame_rules.h \
	record/runtime/lane.h record/runtime/life.c record/runtime/life.h \
	record/runtime/locate.c record/runtime/locate.h \
	record/runtime/map.c record/runtime/map.h \
	record/runtime/mappings.c record/runtime/mappings.h \
	record/runtime/meter.h \
	record/runtime/modules.c record/runtime/modules.h \
	record/runtime/named_lines.c record/runtime/named_lines.h \
	record/runtime/pause.c record/runtime/pause.h \
	record/runtime/process.c record/runtime/process.h \
	record/runtime/return_address.h record/runtime/bare_frames.h record/runtime/branch_protection.h \
	record/runtime/route.c record/runtime/route.h \
	record/runtime/sample.c record/runtime/sample.h record/runtime/settings.c \
	record/runtime/selection.c record/runtime/selection.h format/wire/selection.h \
	record/runtime/spool_file.c record/runtime/spool_file.h \
	record/runtime/stack.c record/runtime/stack.h \
	record/runtime/system.c record/runtime/system.h \
	record/runtime/throttle.c record/runtime/throttle.h record/runtime/trace.c \
	record/runtime/tree.c record/runtime/tree.h \
	record/runtime/triggers.c record/runtime/triggers.h format/wire/triggers.h \
	record/runtime/unwind.c record/runtime/unwind.h
