"""Event lists, programs that call libpshwpc, and PerfSuite's reports with known contents."""
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from support.counting import PAGES
from support.product import PREFIX, run

LIBRARIES = ("-I", PREFIX / "include", "-L", PREFIX / "lib", f"-Wl,-rpath,{PREFIX / 'lib'}")
SLACK = 12  # page faults of the code between a start and a suspend, the first time that it runs


def event_list(*names, path="events.xml", root="ps_hwpc_eventlist", more=""):
    events = "".join(f'  <ps_hwpc_event type="native" name="{name}" {more}/>\n' for name in names)
    Path(path).write_text(f'<?xml version="1.0"?>\n<{root} class="PAPI">\n{events}</{root}>\n')
    return {"PS_HWPC_CONFIG": str(path)}


def profile_by(name, threshold):
    return event_list(name, root="ps_hwpc_profile", more=f'threshold="{threshold}"')


def compile_c(folder, source, *flags, name="a.out"):
    Path(folder, "a.c").write_text(PAGES + source)
    run("gcc", "-g", "-O1", "-Wall", "-Werror", "a.c", *LIBRARIES, *flags, "-o", name, cwd=folder)
    return Path(folder, name).absolute()


def reports(pattern="*.*.xml"):
    return {path.name: ElementTree.parse(path).getroot() for path in sorted(Path().glob(pattern))}


def only_report(pattern="*.*.xml"):
    (report,) = reports(pattern).values()
    return report


def counts(report):
    return {event.get("name"): int(event.text) for event in report.iter("hwpcevent")}


def faults(report):
    return counts(report)["page-faults"]


def execution(pid, thread=0):
    """Two seconds on a processor of 1,000 MHz."""
    return f"""<executioninfo><date>Tue Mar  4 05:06:07 2025</date><hostname>n1</hostname>
<pid>{pid}</pid><thread>{thread}</thread><command>solver</command>
<wallclock units="ticks">2000000000</wallclock>
<cputime units="seconds"><usertime>1.5</usertime><systemtime>0.25</systemtime></cputime>
<machineinfo><cpucount>2</cpucount><cpuinfo><brand>Abacus</brand>
<clockspeed units="MHz">1000.000</clockspeed><cacheinfo><levels>1</levels>
<cache type="data" level="1"><linesize units="B">64</linesize></cache></cacheinfo></cpuinfo>
</machineinfo></executioninfo>"""


def counting_report(pid, thread=0, multiplexed="no", **events):
    lines = "".join(f'<hwpcevent name="{name}" type="preset" derived="no">{value}</hwpcevent>\n'
                    for name, value in events.items())
    return f"""<hwpcreport version="1.0">{execution(pid, thread)}
<hwpceventdata class="PAPI" domain="user" multiplexed="{multiplexed}">
{lines}</hwpceventdata></hwpcreport>\n"""


def profile_report(pid, relax=(30, 10)):
    """Each sample is 10 ms."""
    return f"""<hwpcprofilereport>{execution(pid)}<hwpcprofile>
<hwpcevent class="PAPI" type="preset" name="PAPI_TOT_CYC" domain="user"/>
<period>10000000</period><totalsamples>{sum(relax) + 2}</totalsamples>
<module name="/bin/solver"><file name="/src//grid.c"><function name="relax">
<line lineno="7">{relax[0]}</line><line lineno="9">{relax[1]}</line></function></file></module>
<module name="/lib/libm.so"><file name="??"><function name="??"><line lineno="0">2</line>
</function></file></module></hwpcprofile></hwpcprofilereport>\n"""


def save(name, text):
    Path(name).write_text(text)
    return name
