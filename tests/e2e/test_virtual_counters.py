"""Energy, temperature and memory, with a folder standing in for /sys."""
import os

import pytest

from support.building import write
from support.counting import PAGES, build, counted, record
from support.product import rows, run, view

ZONE = "sys/class/powercap/intel-rapl:0/"
CHIP = "sys/class/hwmon/hwmon0/"

# It plays the machine too, and leaves the recorder time for a reading after each change.
PROGRAM = PAGES + r"""
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
APART void read_now(void) { __asm__ volatile(""); }
INLINE void set(const char *path, const char *text)
{
    int file = open(path, O_WRONLY);
    if (write(file, text, strlen(text)) < 0)
        abort();
    close(file);
    usleep(120000);
    read_now();
}
APART void hot(void) { set("CHIPtemp1_input", "81000"); set("CHIPtemp1_input", "50000"); }
APART void hungry(void) { set("ZONEenergy_uj", "0300"); }
APART void large(void)
{
    char *memory = reserve(8192);
    memset(memory, 1, 8192 * page);
    set("ZONEenergy_uj", "0350");
    munmap(memory, 8192 * page);
}
int main(void)
{
    int ends[2];
    char none;
    if (pipe(ends) || !fork())
        return close(ends[1]) + read(ends[0], &none, 1);
    hungry();
    hot();
    large();
    close(ends[1]);
    wait(NULL);
}
""".replace("CHIP", CHIP).replace("ZONE", ZONE)


@pytest.fixture(autouse=True)
def sysfs(own_folder, monkeypatch):
    write({ZONE + "name": "package-0\n", ZONE + "energy_uj": "9000\n",
           ZONE + "max_energy_range_uj": "10000\n",
           CHIP + "name": "k10temp\n", CHIP + "temp1_input": "40000\n"})
    monkeypatch.setenv("PPW_SYSFS", os.path.abspath("sys"))


def test_a_host_counts_once_and_levels_keep_their_peaks():
    record(build(".", PROGRAM), "--counters=energy,temperature,memory", "--interval=0.05")
    found, profile = counted(), rows("profile", "run.ppw")
    assert [found[name]["value"] for name in ("energy", "temperature")] == [1350, 81000]
    assert [row["backend"] for row in found.values()] == ["powercap", "hwmon", "procfs"]
    assert [profile[name]["total_energy"] for name in ("hungry", "hot", "large")] == [1300, 0, 50]
    assert [profile[name]["total_temperature"] for name in ("hungry", "hot", "large")] == [
        40000, 81000, 50000]
    assert profile["large"]["total_memory"] > 8000 * 4096 > profile["hot"]["total_memory"]
    series = view("series", "run.ppw")["rows"]
    assert sum(row["energy"] or 0 for row in series) == 1350


def test_the_list_has_what_can_be_counted_and_gives_causes_on_request():
    names = [line.split()[0] for line in run("ppwrun", "--list-counters").stdout.splitlines()
             if line]
    assert {"page-faults", "memory", "energy:package-0", "temperature:k10temp:temp1"} <= set(names)
    os.remove(ZONE + "energy_uj")
    assert "energy" not in run("ppwrun", "--list-counters").stdout
    assert "no powercap sensors" in run("ppwrun", "--list-counters=ENERGY").stdout
