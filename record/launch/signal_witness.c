/* Sleeps in ppwrun's process group with every signal blocked. For each signal's number on standard
 * input, takes that signal and answers whether it was pending.
 * It is a program of its own so that signals sent to ppwrun by name pass it by. */
#include <signal.h>
#include <unistd.h>

int main(void)
{
    for (unsigned char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
        sigset_t asked;

        sigemptyset(&asked);
        sigaddset(&asked, byte);
        byte = sigtimedwait(&asked, NULL, &(struct timespec){ 0 }) > 0;
        if (write(STDIN_FILENO, &byte, 1) != 1)
            break;
    }
    return 0;
}
