"""Where findings and the constraint graph's units lead."""
from support.desktop import wait_for
from support.loads import HEAD, solving, steps
from support.synchronising import write_ranks

SOURCE = "".join(f"/* line {number} */\n" for number in range(1, 40))


def write_run():
    return write_ranks(*steps([("setup", 40), ("setup", 0), ("setup", 0)], solving(10, 90, 10)),
                       head=HEAD, sources={"a.c": SOURCE})


def test_a_finding_leads_to_its_line_its_row_and_its_moment(ppw):
    window = ppw(write_run(), "--view=findings")
    window.wait_rows("Findings", ["At stake"], ["53.3 ms", "26.7 ms"])
    window.wait_at_rest()  # wrapping the rows has come to an end
    window.click_row("Findings", "26.7 ms")
    wait_for(window.source_line, "/* line 20 */")
    window.key("ctrl+p")
    wait_for(lambda: window.selected("Profile Table"), "setup")
    window.show_view("Findings")
    window.click_row("Findings", "53.3 ms")
    line = wait_for(lambda: (text := window.source_line()) != "/* line 20 */" and text)
    window.key("ctrl+t")
    window.wait_label("Node 1, 80.0 ms from 50.0 ms")
    wait_for(window.source_line, line)


def test_a_unit_in_the_picture_leads_to_its_row_and_line(ppw):
    window = ppw(write_run(), "--view=constraints")
    wait_for(lambda: "Unit: (0, 1)" in window.get("chart").description)
    wait_for(window.source_line)  # its panel takes room from the chart
    x, y = window.settled_middle(lambda: window.get("chart"))
    window.click_at((x + 30, y + 40))
    wait_for(window.source_line, "/* line 5 */")
    window.xdotool("click", "--repeat", 12, "--delay", 0, 4)
    wait_for(lambda: "Unit: (0, 1)" not in window.get("chart").description)
    window.fill("Shade by", "overhead_ns")
    wait_for(lambda: "Overhead" in window.get("chart").description)
    window.click("toggle button", "Table")
    wait_for(lambda: len(window.rows("Constraints", "Unit")), 8)
