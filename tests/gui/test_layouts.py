"""An array's layout, edited in the window."""
from support.desktop import wait_for
from support.gasp import build, record
from support.mpi import RUN


def test_a_layout_follows_its_row_and_its_entries(ppw):
    build("gnu", """
        if (!MYTHREAD) CALL(GASP_UPC_GLOBAL_ALLOC, N 4, N 64, ON(0));
        if (!MYTHREAD) CALL(GASP_UPC_GLOBAL_ALLOC, N 4, N 2, ON(0));""")
    record()
    window = ppw(RUN, "--view=arrays")
    window.wait_rows("Arrays", ["Bytes"], ["256", "8"])
    window.key("ctrl+f", "Return", "End")
    wait_for(lambda: list(window.get("tree table", "Arrays").queryTable().getSelectedRows()), [1])
    window.key("Return")
    wait_for(lambda: window.get("chart").description.count("phase"), 8)

    window.fill("Dimensions", "2,3*THREADS")
    window.fill("Threads", "2")
    window.fill("Block size", "5")
    wait_for(lambda: "[1][4]: thread 0, block 2, phase 0" in window.get("chart").description)
    window.fill("Block size", "5/0")
    window.wait_label("divides by zero")
