/* ppwprof: one command line, in one process. */
#include "analyzer/cli/cli.h"

int main(int argc, char **argv)
{
    return (int)run_command_line(argc, argv);
}
