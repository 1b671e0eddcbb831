/* TSan starts a thread of its own in each forked child, which the agent would count as one of the
 * program's. The agent has no threads, so it can fork without TSan's handlers. */
#include <unistd.h>

pid_t __wrap_fork(void)
{
    return _Fork();
}
