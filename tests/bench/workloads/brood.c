/* brood PROCESSES CALLS: stands for so many ranks, which take turns and each make so many calls. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned sink;

__attribute__((noinline)) static void leaf(unsigned rounds)
{
    while (rounds--)
        sink++;
}

__attribute__((noinline)) static void branch(unsigned rounds)
{
    leaf(rounds % 8);
    sink++;
}

int main(int argc, char **argv)
{
    for (long left = argc > 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        if (fork() == 0) {
            for (long calls = strtol(argv[2], NULL, 10); calls > 0; calls -= 2)
                branch((unsigned)calls);
            return 0;
        }
        wait(NULL);
    }
    return 0;
}
