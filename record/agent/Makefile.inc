bin_PROGRAMS += ppw-agent
ppw_agent_SOURCES = record/agent/main.c \
	record/agent/binding.h record/agent/binding.c \
	record/agent/budget.h record/agent/budget.c \
	record/agent/client.h record/agent/client.c \
	record/agent/drain.h record/agent/drain.c \
	record/agent/fold.h record/agent/fold.c \
	record/agent/helper.h record/agent/helper.c \
	record/agent/home.h record/agent/home.c \
	record/agent/intake.h record/agent/intake.c \
	record/agent/journal.h record/agent/journal.c \
	record/agent/machine.h record/agent/machine.c \
	record/agent/origin.h record/agent/origin.c \
	record/agent/program.h record/agent/program.c \
	record/agent/recording.h record/agent/recording.c \
	record/agent/relay.h record/agent/relay.c \
	record/agent/server.h record/agent/server.c \
	record/agent/system.h record/agent/system.c \
	record/agent/triggers.h record/agent/triggers.c \
	record/agent/requests.c record/agent/running.c record/agent/start.c \
	record/launch/cpu_name.c
ppw_agent_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
# Every library that is loaded counts against the agent's memory.
ppw_agent_LDFLAGS = -Wl,--as-needed
ppw_agent_LDADD = $(AGENT_PROBES_LIBS) $(PROTOCOL_LIBS) $(WIRE_LIBS)
