"""The tabs of --heap and --io lead to the source."""
from support.desktop import wait_for
from support.resources import record

LEAK, PEAK = "kept = strdup(name);", "kept = calloc(1000, 1000);"
PROGRAM = f"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void *volatile kept;
__attribute__((noinline)) void remember(const char *name)
{{
{LEAK}
}}
int main(int count, char **words)
{{
{PEAK}
    FILE *out = fopen("result.dat", "w");
    fwrite(kept, 1000, 1000, out);
    free(kept);
    remember(words[0]);
    return fclose(out);
}}
"""


def test_allocations_leaks_and_files(ppw):
    record(PROGRAM, "--heap", "--io")
    window = ppw("p.ppw")
    window.show_view("Allocations")
    wait_for(lambda: window.rows("Allocations", "Function", "Allocations")[0], ("main", "1"))
    wait_for(window.source_line, PEAK)
    window.show_view("Leaks")
    wait_for(lambda: window.rows("Leaks", "Function", "Bytes"), [("remember", "4")])
    wait_for(window.source_line, LEAK)
    window.show_view("Files")
    wait_for(lambda: window.rows("Files", "Bytes written")[0], "1,000,000")
    wait_for(lambda: "out" in window.source_line(), True)
